package apply

import (
	"context"
	"encoding/json"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/syncd-dev/syncd/pkg/object"
)

// maxClearings bounds the requests spent on finding the undeclared field that makes an update invalid.
const maxClearings = 16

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

// clearConflicts keeps each clearing that lessens the server's objections. If it cannot end them, it returns the
// first refusal, which is about the manifest as written.
func (p *Plan) clearConflicts(patch func(map[string]any) (*unstructured.Unstructured, error), refusal error) (*unstructured.Unstructured, error) {
	merged, objections := p.merged, causes(refusal)
	suspects := p.suspects(merged, objections)
	for tries := 0; len(suspects) > 0 && tries < maxClearings; tries++ {
		cleared := suspects[0].With(merged, nil)
		suspects = suspects[1:]
		answer, err := patch(cleared)
		switch {
		case err == nil:
			p.settle(cleared)
			return answer, nil
		case !apierrors.IsInvalid(err):
			return nil, err
		case len(causes(err)) < len(objections):
			merged, objections = cleared, causes(err)
			suspects = p.suspects(merged, objections)
		}
	}
	return nil, refusal
}

// suspects returns the undeclared fields that may have caused the first objection, the nearest first: the field
// itself, its parts, its siblings, and the other items of its list.
func (p *Plan) suspects(merged map[string]any, objections []metav1.StatusCause) []object.Path {
	if len(objections) == 0 || !slices.Contains(conflictCauses, objections[0].Type) {
		return nil
	}
	field, err := object.ParsePath(objections[0].Field)
	if err != nil {
		return nil
	}
	parent := field[:len(field)-1]
	around := slices.Concat([]object.Path{parent, field}, children(field, merged))
	if len(parent) > 0 {
		around = append(around, children(parent, merged)...)
		if parent[len(parent)-1].Kind == object.IndexStep {
			around = append(around, children(parent[:len(parent)-1], merged)...)
		}
	}
	var suspects []object.Path
	for _, path := range around {
		keyed := p.manifest.Schema.byKeys(path, merged)
		undeclared := len(path) > 0 && path.Get(merged) != nil && keyed.Get(p.desired) == nil
		if undeclared && path[0].Field != "metadata" && !overlapsAny(keyed, p.ignored) && !overlapsAny(path, suspects) {
			suspects = append(suspects, path)
		}
	}
	return suspects
}

var conflictCauses = []metav1.CauseType{
	metav1.CauseTypeFieldValueInvalid, metav1.CauseTypeForbidden, metav1.CauseTypeFieldValueDuplicate, metav1.CauseTypeFieldValueRequired,
}

func children(path object.Path, root map[string]any) []object.Path {
	return path.Child(object.Step{Kind: object.AnyStep}).Expand(root)
}
