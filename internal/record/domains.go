package record

import (
	"fmt"
	"strings"

	"github.com/roclens/roclens/probe"
)

// Domains is a set of things to record. As a flag, it takes lists of their names.
type Domains uint32

// Some sets of Domains. Arguments and Stacks add detail to the others.
const (
	DefaultDomains Domains = probe.DomainKernels | probe.DomainCopies | probe.DomainHIP | probe.DomainRanges | probe.DomainEvents
	Arguments      Domains = probe.DomainArguments
	Stacks         Domains = probe.DomainStacks
	// LiveDomains is what `top` shows, which every server can record.
	LiveDomains Domains = probe.DomainKernels | probe.DomainCopies | probe.DomainAllocations | probe.DomainSensors

	hsaDomains Domains = probe.DomainHSACore | probe.DomainHSAAmd | probe.DomainHSAImage | probe.DomainHSAFinalizer
	allDomains Domains = Arguments - 1
)

var domainGroups = map[string]Domains{"default": DefaultDomains, "hsa": hsaDomains, "all": allDomains}

// Set adds the domains of a list, with commas or spaces between them.
func (d *Domains) Set(list string) error {
	names := strings.Fields(strings.ReplaceAll(strings.ToLower(list), ",", " "))
	if len(names) == 0 {
		return fmt.Errorf("name some of %s", DomainNames())
	}
	for _, name := range names {
		name = strings.ReplaceAll(name, "_", "-")
		named := domainGroups[name] | Domains(probe.DomainNamed(name))
		if named == 0 {
			return fmt.Errorf("there is no domain %q; the domains are %s", name, DomainNames())
		}
		*d |= named
	}
	return nil
}

// Type names the flag's value.
func (Domains) Type() string { return "domains" }

func (d Domains) String() string {
	var names []string
	for bit, name := range probe.DomainNames {
		if d&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ",")
}

// DomainNames lists the names, for people.
func DomainNames() string {
	return strings.Join(probe.DomainNames[:], ", ") + ", and the groups default, hsa and all"
}
