package api

import (
	_ "embed"
	"strconv"
	"strings"
	"sync"
)

//go:embed tables/enums.txt
var enumTable string

// An enum names values. Most are small, and those are found without hashing.
type enum struct {
	typeName string
	small    []string
	others   map[int32]string
}

const smallValues = 128

var enums sync.Map // from a type's name to its *enum

func enumNamed(typeName string) *enum {
	if e, ok := enums.Load(typeName); ok {
		return e.(*enum)
	}
	e := &enum{typeName: typeName, others: map[int32]string{}}
	// A type's rows are together.
	prefix := typeName + " "
	for line := range strings.Lines(enumTable[strings.Index(enumTable, "\n"+prefix)+1:]) {
		row, ok := strings.CutPrefix(line[:len(line)-1], prefix)
		if !ok {
			break
		}
		digits, name, _ := strings.Cut(row, " ")
		if value := number(digits); 0 <= value && value < smallValues {
			e.small = append(e.small, make([]string, max(0, value+1-len(e.small)))...)
			e.small[value] = name
		} else {
			e.others[int32(value)] = name
		}
	}
	enums.Store(typeName, e)
	return e
}

func (e *enum) name(value int32) string {
	if uint32(value) < uint32(len(e.small)) {
		return e.small[value]
	}
	return e.others[value]
}

// Failure names the status that a call returned. It returns "" for success, for
// statuses that answer a question, and for a function that returns no status.
func (f *Function) Failure(code uint32) string {
	s := f.Signature()
	// The functions that ask for the last error only repeat another call's failure.
	if code == 0 || !s.ReturnsStatus || f.Domain == "hip" && strings.Contains(f.Symbol, "LastError") {
		return ""
	}
	switch name := s.result.enum.name(int32(code)); name {
	case "hipErrorNotReady", "HSA_STATUS_INFO_BREAK", "ncclInProgress":
		return ""
	case "":
		return strings.TrimSuffix(s.result.enum.typeName, "_t") + " " + strconv.Itoa(int(int32(code)))
	default:
		return name
	}
}
