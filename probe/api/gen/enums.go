package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"modernc.org/cc/v4"

	"github.com/roclens/roclens/probe/internal/cparse"
)

// enums maps a type to its values' names.
type enums map[string]map[int32]string

const enumsHeading = `# Generated with the other tables, from the same releases.
# type value name
`

// extensions matches values that belong to a type but are declared outside it.
var extensions = map[string]*regexp.Regexp{
	"hsa_status_t":      regexp.MustCompile(`^HSA_(EXT_)?STATUS_`),
	"hsa_agent_info_t":  regexp.MustCompile(`^HSA_(AMD|EXT)_AGENT_INFO_`),
	"hsa_region_info_t": regexp.MustCompile(`^HSA_AMD_REGION_INFO_`),
}

// rangeMark matches names that only mark where a group of values lies, or once lay.
var rangeMark = regexp.MustCompile(`^hipDeviceAttribute\w*(Begin|End|Unused\d)$|^nccl(Num[A-Z]|MaxRedOp)`)

// addEnum notes the values of a type, and returns its format.
func (r *release) addEnum(name string, t *cc.EnumType) string {
	if r.enums[name] == nil {
		all := t.Enumerators()
		if pattern := extensions[name]; pattern != nil {
			more := maps.Collect(cparse.Declared[*cc.Enumerator](r.ast))
			for _, name := range slices.Sorted(maps.Keys(more)) {
				if pattern.MatchString(name) {
					all = append(slices.Clip(all), more[name])
				}
			}
		}
		r.enums[name] = map[int32]string{}
		for _, e := range all {
			// Where a value has two names, the later one is the alias.
			value, err := strconv.ParseInt(fmt.Sprintf("%d", e.Value()), 10, 64)
			if err == nil && r.enums[name][int32(value)] == "" && !rangeMark.MatchString(e.Token.SrcStr()) {
				r.enums[name][int32(value)] = e.Token.SrcStr()
			}
		}
	}
	return "enum:" + name
}

func (e enums) set(typeName string, value int32, name string) {
	if e[typeName] == nil {
		e[typeName] = map[int32]string{}
	}
	e[typeName][value] = name
}

func (e enums) merge(added enums) {
	for typeName, names := range added {
		for value, name := range names {
			if known := e[typeName][value]; known != "" && known != name {
				log.Printf("%s %d was %s, and is now %s", typeName, value, known, name)
			}
			e.set(typeName, value, name)
		}
	}
}

func readEnums(folder string) (enums, error) {
	text, err := readText(filepath.Join(folder, "enums.txt"))
	e := enums{}
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		var typeName, name string
		var value int32
		if _, err := fmt.Sscan(line, &typeName, &value, &name); err != nil {
			return nil, fmt.Errorf("enums.txt: %q: %w", line, err)
		}
		e.set(typeName, value, name)
	}
	return e, err
}

func (e enums) write(folder string) error {
	text := []byte(enumsHeading)
	for _, typeName := range slices.Sorted(maps.Keys(e)) {
		for _, value := range slices.Sorted(maps.Keys(e[typeName])) {
			text = fmt.Appendln(text, typeName, value, e[typeName][value])
		}
	}
	return os.WriteFile(filepath.Join(folder, "enums.txt"), text, 0o644)
}
