// Gen makes the probe's generated files. Run it in the probe's folder.
//
//	gen                  write layout.go and build probe.so
//	gen -hip DIR...      add the functions and errors of HIP's headers, found in these folders, to the tables
//	gen -slots HEADER    add the order of HIP's dispatch table, from hip_api_trace.hpp
//	gen -o FILE FLAG...  build a probe with more compiler flags, such as a sanitizer's
package main

import (
	"flag"
	"log"
)

func main() {
	log.SetFlags(0)
	hip := flag.Bool("hip", false, "read HIP's headers")
	slots := flag.String("slots", "", "read HIP's dispatch table from this header")
	output := flag.String("o", "", "build only the probe, into this file")
	flag.Parse()

	var err error
	switch {
	case *hip:
		err = mergeHIPHeaders(flag.Args())
	case *slots != "":
		err = mergeSlots(*slots)
	case *output != "":
		err = buildProbe(*output, flag.Args())
	default:
		if err = writeLayout("src/layout.h", "layout.go"); err == nil {
			err = buildProbe("probe.so", []string{"-s"})
		}
	}
	if err != nil {
		log.Fatal(err)
	}
}
