package engine

import (
	"github.com/syncd-dev/syncd/pkg/prune"
)

func (p *pass) observe(d *declaration) error {
	e := p.engine
	for _, t := range d.objects {
		e.inventory.Add(prune.Entry{Key: t.key})
	}
	for _, entry := range e.inventory.Select(func(entry *prune.Entry) bool { return !d.enforces(entry.Key) }) {
		e.forget(entry.Key)
	}
	e.config.Book.Keep(d.enforces)
	unusable, err := e.activate(p.ctx, d.objects)
	if err != nil {
		return err
	}
	e.releaseUnused(false)
	for _, t := range unusable {
		p.fail(t, t.err)
	}
	p.progress.Reason, p.progress.Pruned = "Observed", true
	return p.failed()
}
