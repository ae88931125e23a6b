package apply

import (
	"context"
	"encoding/json"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/syncd-dev/syncd/pkg/object"
)

func dryRunOption(dryRun bool) []string {
	if dryRun {
		return []string{metav1.DryRunAll}
	}
	return nil
}

// Create makes the object, with its marks and last-applied, and returns the server's answer.
func Create(ctx context.Context, resource dynamic.ResourceInterface, manifest Manifest, dryRun bool) (*unstructured.Unstructured, error) {
	recorded, err := manifest.decode()
	if err != nil {
		return nil, err
	}
	body := manifest.withLastApplied(manifest.withMarks(recorded), recorded, encodeLine(recorded))
	for _, name := range serverFields {
		if path := object.Fields("metadata", name); path.Get(body) != nil {
			body = path.With(body, nil)
		}
	}
	answer, err := resource.Create(ctx, &unstructured.Unstructured{Object: body}, metav1.CreateOptions{
		FieldManager: object.FieldManager, FieldValidation: metav1.FieldValidationStrict, DryRun: dryRunOption(dryRun),
	})
	return answer, explain(err, nil)
}

// Send updates the object and returns the server's answer. It fails with a conflict if the object has changed since
// it was read.
//
// No schema says which fields exclude each other, but the server does when it refuses an update. Send then clears the
// undeclared fields next to the refused one, singly, until the manifest's choice goes through. Changes then lists
// those too.
func (p *Plan) Send(ctx context.Context, resource dynamic.ResourceInterface, dryRun bool) (*unstructured.Unstructured, error) {
	patch := func(merged map[string]any) (*unstructured.Unstructured, error) {
		body, err := p.patchBody(merged)
		if err != nil {
			return nil, err
		}
		return resource.Patch(ctx, p.manifest.Key.Name, types.MergePatchType, body, metav1.PatchOptions{
			FieldManager: object.FieldManager, FieldValidation: metav1.FieldValidationStrict, DryRun: dryRunOption(dryRun),
		})
	}
	answer, err := patch(p.merged)
	if apierrors.IsInvalid(err) && p.adopting && len(p.base) > 0 {
		// The former tool may have declared what cannot be taken back, such as a claim's volumeName.
		p.mergeFrom(nil)
		answer, err = patch(p.merged)
	}
	if apierrors.IsInvalid(err) && !isImmutable(err) {
		answer, err = p.clearConflicts(patch, err)
	}
	return answer, explain(err, p.Changes)
}

func (p *Plan) patchBody(merged map[string]any) ([]byte, error) {
	patch := mergePatch(p.live, merged)
	for _, name := range []string{"uid", "resourceVersion"} {
		path := object.Fields("metadata", name)
		patch = path.With(patch, path.Get(p.live))
	}
	return json.Marshal(patch)
}

// mergePatch returns the JSON merge patch that turns one map into another. Numbers pass through untouched, where
// apimachinery's jsonmergepatch rounds them to float64.
func mergePatch(from, to map[string]any) map[string]any {
	patch := map[string]any{}
	for name, old := range from {
		if old != nil && to[name] == nil {
			patch[name] = nil
		}
	}
	for name, value := range to {
		oldFields, wasMap := from[name].(map[string]any)
		fields, isMap := value.(map[string]any)
		if wasMap && isMap {
			if inner := mergePatch(oldFields, fields); len(inner) > 0 {
				patch[name] = inner
			}
		} else if !equal(from[name], value) {
			patch[name] = value
		}
	}
	return patch
}
