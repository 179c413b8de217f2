package advice

import (
	"slices"
	"strings"

	"github.com/roclens/roclens/internal/analysis"
)

// Advice is what the rules found in a run.
type Advice struct {
	Findings []Finding // the most promising first
	// Active is the longest time, in any trace, from the first GPU work to the last.
	Active int64
	// Unrecorded names the domains for want of which some rules were not checked.
	Unrecorded []string
	Traces     int
	Simulated  bool
	// Stretches is how many short parts of the run the findings were estimated from, or 0 if all was read.
	Stretches int
}

// Advise checks every rule on the traces, within their windows.
func Advise(inputs []analysis.Input) Advice { return adviseBy(Rules(), inputs) }

func adviseBy(rules []Rule, inputs []analysis.Input) Advice {
	a := check(rules, inputs)
	a.Findings = ranked(joined(a.Findings), a.Active)
	return a
}

// check returns the findings as the rules give them.
func check(rules []Rule, inputs []analysis.Input) Advice {
	a := Advice{Traces: len(inputs), Simulated: analysis.Simulated(inputs)}
	var passes []*Pass
	for _, in := range inputs {
		p := newPass(in)
		a.watch(rules, p)
		passes, a.Active = append(passes, p), max(a.Active, p.ActiveTime())
	}
	for _, rule := range rules {
		if rule.Across != nil {
			able := slices.DeleteFunc(slices.Clone(passes), func(p *Pass) bool { return len(inputs) > 1 && !a.canCheck(rule, p) })
			for _, f := range rule.Across(able) {
				f.Rule = rule.ID
				a.Findings = append(a.Findings, f)
			}
		}
	}
	return a
}

func (a *Advice) watch(rules []Rule, p *Pass) {
	finishers := make([]func() []Finding, len(rules))
	for i, rule := range rules {
		if rule.Watch != nil && a.canCheck(rule, p) {
			finishers[i] = rule.Watch(p)
		}
	}
	p.read()
	for i, finish := range finishers {
		if finish == nil {
			continue
		}
		for _, f := range finish() {
			f.Rule, f.Where.Input = rules[i].ID, p.Input
			a.Findings = append(a.Findings, f)
		}
	}
	p.feeds = nil // with many traces, what the rules held would add up
	clear(p.states)
}

// canCheck notes the domains that are missing.
func (a *Advice) canCheck(rule Rule, p *Pass) bool {
	needed := p.unrecorded(rule.Domains)
	a.Unrecorded = slices.Concat(a.Unrecorded, needed, p.unrecorded(rule.Helpful))
	slices.Sort(a.Unrecorded)
	a.Unrecorded = slices.Compact(a.Unrecorded)
	return len(needed) == 0
}

func (p *Pass) unrecorded(domains string) []string {
	return slices.DeleteFunc(strings.Fields(domains), func(domain string) bool {
		return p.Run.Domains == "" || slices.Contains(strings.Split(p.Run.Domains, ","), domain)
	})
}
