package engine

import (
	"slices"
	"sync"

	"github.com/syncd-dev/syncd/internal/report"
	"github.com/syncd-dev/syncd/pkg/redact"
)

// secretsOf also covers the previous commit's sensitive values, which live objects may still hold. A declared Secret's
// short values are left to target.masked, because they would garble all other text.
func secretsOf(d, previous *declaration) func() report.Secrets {
	rendered := d.Sensitive
	if previous != nil {
		rendered = slices.Concat(rendered, previous.Sensitive)
	}
	return sync.OnceValue(func() report.Secrets {
		all := slices.Clone(rendered)
		for key, t := range d.byKey {
			if key.IsSecret() {
				all = append(all, slices.DeleteFunc(redact.SecretValues(t.content()), func(value string) bool {
					return len(value) < redact.Distinctive
				})...)
			}
		}
		return report.Secrets{Rendered: redact.New(rendered...), All: redact.New(all...)}
	})
}

func (e *Engine) secrets() report.Secrets {
	if d := e.declared.Load(); d != nil {
		return d.secrets()
	}
	return report.Secrets{}
}

// Redactor masks the secret values that the Sync is known to handle.
func (e *Engine) Redactor() *redact.Redactor { return e.secrets().All }
