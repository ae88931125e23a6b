package stable

import "slices"

// An assignment says which stored value each call of the final pass gets, going by a probe.
type assignment struct {
	state   *State
	probed  map[position]call
	byField map[position]entry
	taken   map[string]bool // the ids of those in byField
	present map[string]bool // the fields of the probe's output
}

func (s *State) assign(calls []call, out *output) *assignment {
	a := &assignment{state: s, probed: map[position]call{}, byField: map[position]entry{}, taken: map[string]bool{}, present: out.present()}
	for _, c := range calls {
		a.probed[c.position] = c
		a.match(c, func(x, y anchor) bool { return x.Lead == y.Lead })
	}
	for _, c := range calls {
		a.match(c, func(x, y anchor) bool { return x.Field == y.Field })
	}
	return a
}

// match gives a call the value that showed in the same place before.
func (a *assignment) match(c call, same func(x, y anchor) bool) {
	if _, done := a.byField[c.position]; done {
		return
	}
	shared := func(x anchor) bool { return slices.ContainsFunc(c.Anchors, func(y anchor) bool { return same(x, y) }) }
	if e := a.state.find(func(e entry) bool {
		return e.Call == c.Call && !a.taken[e.id()] && slices.ContainsFunc(e.Anchors, shared)
	}); e != nil {
		a.byField[c.position], a.taken[e.id()] = *e, true
	}
}

// recall prefers the value of the call's field, then that of its site, then the one the probe made.
func (a *assignment) recall(_ string, c call) *entry {
	if e, found := a.byField[c.position]; found && e.Call == c.Call {
		return &e
	}
	probe := a.probed[c.position]
	sameCall := probe.Call == c.Call // not so when an argument is random itself
	stored := a.state.find(func(e entry) bool {
		// A value whose field is now filled another way, as by lookup, or went earlier, must not move to a new field.
		moves := sameCall && len(probe.Anchors) > 0 && (e.Retired || e.showsIn(a.present))
		return e.Site == c.Site && !a.taken[e.id()] && !moves
	})
	if stored == nil && sameCall && a.state.find(func(e entry) bool { return e.id() == probe.id() }) == nil {
		return &probe.entry
	}
	return stored
}
