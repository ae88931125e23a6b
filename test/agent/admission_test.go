package agent_test

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/utils/ptr"
)

// admit puts a mutating webhook in front of the Deployments and ConfigMaps of the workloads' namespace. The function
// returns a JSON patch, or "". It returns once the API server calls it.
func (w *world) admit(mutate func(*admissionv1.AdmissionRequest) string) {
	w.Helper()
	var called atomic.Bool
	server := httptest.NewTLSServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(request.Body).Decode(&review); err != nil {
			http.Error(response, err.Error(), http.StatusBadRequest)
			return
		}
		called.Store(true)
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		if patch := mutate(review.Request); patch != "" {
			review.Response.Patch, review.Response.PatchType = []byte(patch), ptr.To(admissionv1.PatchTypeJSONPatch)
		}
		response.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(response).Encode(review)
	}))
	w.Cleanup(server.Close)
	ca := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	w.kubectlWith(manifest("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "name: NS", fmt.Sprintf(`webhooks:
- {name: test.example.com, sideEffects: None, admissionReviewVersions: [v1], timeoutSeconds: 30, clientConfig: {url: %q, caBundle: %s},
   namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NS}},
   rules: [{operations: [CREATE, UPDATE], apiGroups: ["", apps], apiVersions: [v1], resources: [deployments, configmaps]}]}`,
		server.URL, escaped(ca))), "create", "-f", "-")
	w.eventually("the webhook is in use", func() error {
		if w.kubectl("create", "configmap", "probe", "--dry-run=server"); !called.Load() {
			return fmt.Errorf("it has not been called")
		}
		return nil
	})
}

// escaped quotes text for YAML so that world.fill finds nothing in it.
func escaped(text string) (quoted string) {
	for _, r := range text {
		quoted += fmt.Sprintf(`\x%02x`, r)
	}
	return `"` + quoted + `"`
}

// stall holds the chosen writes in admission until letGo is called. Entered closes when the first has arrived.
func (w *world) stall(chosen func(*admissionv1.AdmissionRequest) bool) (entered <-chan struct{}, letGo func()) {
	w.Helper()
	arrived, release := make(chan struct{}), make(chan struct{})
	enter := sync.OnceFunc(func() { close(arrived) })
	w.admit(func(request *admissionv1.AdmissionRequest) string {
		if chosen(request) {
			enter()
			<-release
		}
		return ""
	})
	return arrived, sync.OnceFunc(func() { close(release) })
}
