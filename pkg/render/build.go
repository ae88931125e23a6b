package render

import (
	"context"
	"fmt"
)

type build struct{ warnings, sensitive []string }

// ServeWorker returns at once, unless a Renderer started this process as a worker.
func ServeWorker() {}

func (r *run) runBuilds(context.Context) ([]byte, error) {
	if len(r.builds) > 0 {
		return nil, fmt.Errorf("%s: kustomizations and charts are not supported yet", r.builds[0].path)
	}
	return r.State, nil
}
