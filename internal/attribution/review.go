package attribution

import (
	"bytes"
	"crypto/subtle"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	reviewPath = "/review/"
	// maxReview fits two objects of the largest size that the API server takes.
	maxReview = 8 << 20
)

// review answers the API server. Whatever the request holds, it is allowed.
func (r *Recorder) review(w http.ResponseWriter, request *http.Request) {
	if subtle.ConstantTimeCompare([]byte(request.PathValue("token")), []byte(r.credentials.Load().token)) != 1 {
		http.NotFound(w, request)
		return
	}
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(http.MaxBytesReader(w, request.Body, maxReview)).Decode(&review); err != nil || review.Request == nil {
		http.Error(w, "the body is not an AdmissionReview", http.StatusBadRequest)
		return
	}
	if made, ok := recordOf(review.Request); ok {
		r.records.add(made, time.Now())
		r.peers.pass(made)
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{
		TypeMeta: review.TypeMeta, Response: &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true},
	})
}

// requestOptions has the fields of UpdateOptions and DeleteOptions that matter here.
type requestOptions struct {
	FieldManager      string                     `json:"fieldManager"`
	PropagationPolicy metav1.DeletionPropagation `json:"propagationPolicy"`
}

// recordOf reports false for a request that changes nothing. Names come from the old object, since the requests of a
// collection's deletion have none.
func recordOf(request *admissionv1.AdmissionRequest) (record, bool) {
	var before, after metav1.PartialObjectMetadata
	if request.DryRun != nil && *request.DryRun || json.Unmarshal(request.OldObject.Raw, &before) != nil || before.UID == "" {
		return record{}, false
	}
	var options requestOptions
	_ = json.Unmarshal(request.Options.Raw, &options) // They may be absent.
	made := record{Change: change{Namespace: before.Namespace, Name: before.Name, UID: before.UID}, User: request.UserInfo.Username}
	if request.Operation == admissionv1.Delete {
		made.Change.Deleted, made.Lingers = true, lingers(&before, options)
		return made, before.DeletionTimestamp == nil
	}
	made.Change.From, made.Manager = before.ResourceVersion, options.FieldManager
	if made.Manager == "" && json.Unmarshal(request.Object.Raw, &after) == nil {
		made.Manager = newestManager(before.ManagedFields, after.ManagedFields)
	}
	return made, !bytes.Equal(request.Object.Raw, request.OldObject.Raw)
}

// lingers reports whether the object can outlast the request for its deletion.
func lingers(target *metav1.PartialObjectMetadata, options requestOptions) bool {
	return len(target.Finalizers) > 0 || slices.Contains([]string{"Pod", "Namespace", "CustomResourceDefinition"}, target.Kind) ||
		options.PropagationPolicy == metav1.DeletePropagationForeground || options.PropagationPolicy == metav1.DeletePropagationOrphan
}

// newestManager finds the manager that the server derived from the user agent: the only one with a fresh entry.
func newestManager(before, after []metav1.ManagedFieldsEntry) string {
	fresh := slices.DeleteFunc(after, func(entry metav1.ManagedFieldsEntry) bool {
		return slices.ContainsFunc(before, func(old metav1.ManagedFieldsEntry) bool {
			return old.Manager == entry.Manager && old.Time.Equal(entry.Time)
		})
	})
	if len(fresh) != 1 {
		return ""
	}
	return fresh[0].Manager
}
