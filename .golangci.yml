version: "2"
run:
  tests: true
linters:
  default: standard
  enable: [errorlint, gocritic, misspell, nilerr, revive, unconvert, unparam]
  settings:
    errcheck:
      # Nothing can be done when these fail: they print notes, or clean up what was only read.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln, os.RemoveAll, (*os.File).Close, (io.Closer).Close, (io.ReadCloser).Close, (*debug/elf.File).Close]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
