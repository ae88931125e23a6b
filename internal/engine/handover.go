package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/syncd-dev/syncd/pkg/object"
	"github.com/syncd-dev/syncd/pkg/prune"
)

const (
	// siblingWait is how long a prune waits for another Sync to render a commit before it asks for approval instead.
	siblingWait = 2 * time.Minute
	// newSyncWait is how long a Sync that the commit has just made may take to be seen. After that it is not served here.
	newSyncWait = 5 * time.Second
)

// siblings looks up, for each revision that last declared a removed object, who may have taken the object since.
func (p *pass) siblings() map[string]Siblings {
	found := map[string]Siblings{}
	p.waitFor(onPeers)
	var unseen string
	for _, sync := range p.declared.syncs {
		if !p.engine.config.Peers.Knows(sync) && !p.overdue("new Syncs", newSyncWait) {
			unseen = sync
		}
	}
	for _, entry := range p.removed {
		from := entry.Deletion.DeclaredAt
		if _, asked := found[from]; !asked && !entry.Hook {
			siblings := p.engine.config.Peers.Siblings(p.ctx, from, p.commit.Revision)
			if siblings.Behind != "" && p.overdue("siblings", siblingWait) {
				siblings = Siblings{Unable: siblings.Behind}
			}
			siblings.Behind = cmp.Or(siblings.Behind, unseen)
			found[from] = siblings
		}
	}
	return found
}

func (p *pass) behind(candidates []*candidate, siblings map[string]Siblings) bool {
	return slices.ContainsFunc(candidates, func(c *candidate) bool { return siblings[c.Deletion.DeclaredAt].Behind != "" })
}

// handOver gives each object that another Sync now declares to that Sync, and returns the rest. The mark is all that
// passes between the two, so they may be in different shards.
func (p *pass) handOver(candidates []*candidate) []*candidate {
	e := p.engine
	var keys []object.Key
	for _, c := range candidates {
		if c.live != nil {
			keys = append(keys, c.Key)
		}
	}
	if len(keys) == 0 {
		return candidates
	}
	p.waitFor(onPeers)
	claimants, err := e.config.Peers.Claimants(p.ctx, keys)
	for _, c := range candidates {
		if err != nil && c.live != nil {
			c.err = err
		}
	}
	moving := slices.DeleteFunc(slices.Clone(candidates), func(c *candidate) bool { return claimants[c.Key] == "" })
	err = inParallel(p.ctx, e, moving, func(c *candidate) {
		if c.err = e.paused(c.Key); c.err != nil {
			return
		}
		s := e.lock(c.Key, &c.kind)
		defer s.unlock()
		e.mu.Lock()
		e.retire(s)
		e.mu.Unlock()
		if c.err = prune.HandOver(e.ctx, e.resource(c.kind, c.Key), c.Key, c.live.unstructured(), claimants[c.Key]); c.err == nil {
			e.forget(c.Key)
			e.config.OnAction(c.Key, HandedOver)
		}
	})
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(candidates, func(c *candidate) bool {
		p.retry = p.retry || c.err != nil
		return claimants[c.Key] != "" && c.err == nil
	})
}
