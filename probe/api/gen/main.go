// Gen adds one release of a library to the tables of package api. Run it in that
// package's folder:
//
//	go run ./gen LIBRARY RELEASE INCLUDE_DIR...
//
// RELEASE is only a name, for the table's heading. Functions of other releases
// stay, so one probe serves them all. Names and types follow the release that
// was added last, so add the oldest first.
package main

import (
	"errors"
	"log"
	"maps"
	"os"
	"slices"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 4 || libraries[os.Args[1]] == nil {
		log.Fatalf("usage: gen LIBRARY RELEASE INCLUDE_DIR...\nLIBRARY is one of %v", slices.Sorted(maps.Keys(libraries)))
	}
	if err := addRelease("tables", os.Args[1], os.Args[2], os.Args[3:]); err != nil {
		log.Fatal(err)
	}
}

func addRelease(folder, library, name string, includeDirs []string) error {
	r, err := libraries[library](includeDirs)
	if err != nil {
		return err
	}
	for _, symbol := range slices.Sorted(maps.Keys(r.refused)) {
		log.Printf("left out %s: %v", symbol, r.refused[symbol])
	}
	functions, err1 := readTable(folder, library)
	enums, err2 := readEnums(folder)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	if err := functions.merge(name, r); err != nil {
		return err
	}
	enums.merge(r.enums)
	return errors.Join(functions.write(folder, library), enums.write(folder))
}
