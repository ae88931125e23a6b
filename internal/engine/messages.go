package engine

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/syncd-dev/syncd/internal/view"
)

const maxMessage = 1000

// safe makes text from the cluster fit for a status or a log.
func (e *Engine) safe(message string) string { return view.Cut(e.Redactor().Text(message), maxMessage) }

// describe says where, what, and as far as it is known what to do.
func (e *Engine) describe(t *target, err error) string {
	return fmt.Sprintf("%s: %s", t, e.safe(brief(err)))
}

// brief leaves out a request's URL, whose changing parameters would make a status change with every retry.
func brief(err error) string {
	var failed *url.Error
	if errors.As(err, &failed) {
		return strings.Replace(err.Error(), failed.Error(), "the API server did not answer: "+failed.Err.Error(), 1)
	}
	return err.Error()
}

func finalizersOf(current *live) string {
	if finalizers := current.unstructured().GetFinalizers(); len(finalizers) > 0 {
		return ", and waits for the finalizer " + strings.Join(finalizers, " and ")
	}
	return ""
}
