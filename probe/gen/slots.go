package main

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
)

// agreedSlots is how many slots of HIP's dispatch table mean the same in every
// release. Branches of 6.3 order the later ones differently.
const agreedSlots = 445

// mergeSlots adds the order of the dispatch table in a release's hip_api_trace.hpp, which is C++.
func mergeSlots(header string) error {
	slots, err := readTable(slotsFile)
	if err != nil {
		return err
	}
	text, err := os.ReadFile(header)
	if err != nil {
		return err
	}
	body := regexp.MustCompile(`(?s)\nstruct HipDispatchTable \{.*?\n\};`).Find(text)
	for slot, field := range regexp.MustCompile(`(\w+)_fn;`).FindAllSubmatch(body, agreedSlots) {
		name, number := string(field[1]), strconv.Itoa(slot)
		if known := slots.rows[name]; known != nil && known[0] != number {
			return fmt.Errorf("%s is in slot %s here, but %s in the table", name, number, known[0])
		}
		slots.rows[name] = []string{number}
	}
	return slots.write(slotsFile)
}
