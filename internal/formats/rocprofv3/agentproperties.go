package rocprofv3

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// PropertiesOf undoes Agent.JSON, as far as a trace.Agent has room. It is empty if the JSON is broken.
func PropertiesOf(agentJSON []byte) (numbers map[string]uint64, lines string) {
	members := func(object []byte) (found map[string]jsontext.Value) {
		_ = json.Unmarshal(object, &found, jsontext.AllowInvalidUTF8(true))
		return found
	}
	all, numbers := members(agentJSON), map[string]uint64{}
	for name := range strings.FieldsSeq(numericProperties + " logical_node_id") {
		text := all[name]
		if limits, axis, isLimit := strings.Cut(name, "_dim_"); isLimit {
			text = members(all[limits+"_dim"])[axis]
		}
		value, err := strconv.ParseUint(string(text), 10, 64)
		shift, parts := 0, members(text)
		for _, f := range bitFields(name) {
			var part uint64
			part, err = strconv.ParseUint(string(parts[f.name]), 10, 64)
			value, shift = value|part<<shift, shift+f.bits
		}
		if err == nil {
			numbers[name], lines = value, lines+fmt.Sprintln(name, value)
		}
	}
	return numbers, lines
}
