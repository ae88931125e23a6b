package attribution

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/syncd-dev/syncd/internal/testenv"
	"github.com/syncd-dev/syncd/pkg/object"
)

const deployment = "spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}}"

func TestRecorder(t *testing.T) {
	w := newWorld(t)
	w.start(t, Config{})
	defer func() { w.stop() }()
	for _, step := range []struct {
		name string
		run  func(*testing.T, *world)
	}{
		{"names who edits, scales and deletes", namesUsers},
		{"skips dry runs, syncd, the control plane and unmanaged objects", skips},
		{"never guesses", neverGuesses},
		{"takes records only from the API server and peers", refusesStrangers},
		{"asks nothing of the API server while it records", isQuiet},
		{"restores its configuration and its Secret", restores},
		{"renews its certificate", renews},
		{"covers unlabelled objects on request, but not Secrets", coversUnlabelled},
		{"fails open", failsOpen},
	} {
		t.Run(step.name, func(t *testing.T) { step.run(t, w) })
	}
}

func namesUsers(t *testing.T, w *world) {
	alice, bob := w.As("alice"), w.As("bob")
	web := w.create(t, "Deployment", true, deployment)
	for want, args := range map[string][]string{
		"alice kubectl-set": {"set", "image", web, "c=debug"},
		"alice":             {"scale", web, "--replicas=5"},
		"alice kubectl":     {"patch", web, "--field-manager=", "-p", `{"spec": {"paused": true}}`},
	} {
		query := w.query(t, web)
		alice.MustKubectl(t, "", args...)
		w.expect(t, query, want)
	}
	query := w.query(t, web)
	bob.MustKubectl(t, "", "label", web, object.ManagedLabel+"-")
	w.expect(t, query, "bob kubectl-label")

	for _, remove := range []func(name string){
		func(name string) { bob.MustKubectl(t, "", "delete", "secret", name) },
		func(name string) {
			bob.MustKubectl(t, "", "delete", "--raw", "/api/v1/namespaces/default/secrets?labelSelector=own%3D"+name)
		},
		func(name string) {
			w.MustKubectl(t, "", "patch", "secret", name, "-p", `{"metadata": {"finalizers": ["example.com/wait"]}}`)
			bob.MustKubectl(t, "", "delete", "secret", name, "--wait=false")
			alice.MustKubectl(t, "", "delete", "secret", name, "--wait=false")
			alice.MustKubectl(t, "", "patch", "secret", name, "-p", `{"metadata": {"finalizers": null}}`)
		},
	} {
		query := w.query(t, w.create(t, "Secret", true, ""))
		query.Deleted = true
		remove(query.Key.Name)
		w.expect(t, query, "bob")
	}
}

func skips(t *testing.T, w *world) {
	target := w.create(t, "ConfigMap", true, "")
	controller := "--as=system:serviceaccount:kube-system:deployment-controller"
	for i, edit := range []struct {
		user, want string
		args       []string
	}{
		{"alice", "", []string{"--dry-run=server"}},
		{"guest", "", nil},
		{"admin", "", []string{controller, "--as-group=system:masters"}},
		{"admin", "system:serviceaccount:kube-system:admin kubectl-annotate", []string{"--as=system:serviceaccount:kube-system:admin", "--as-group=system:masters"}},
	} {
		query := w.query(t, target)
		w.As(edit.user).MustKubectl(t, "", append([]string{"annotate", target, fmt.Sprintf("edit%d=x", i)}, edit.args...)...)
		w.expect(t, query, edit.want)
	}
	w.expectEdit(t, w.create(t, "Secret", false, ""), "")
}

func (w *world) expectEdit(t *testing.T, target, want string) {
	t.Helper()
	query := w.query(t, target)
	w.As("alice").MustKubectl(t, "", "annotate", target, "edited=yes")
	w.expect(t, query, want)
}

func neverGuesses(t *testing.T, w *world) {
	// A quota is checked after the webhooks. No controller runs, so the test fills in its status.
	w.MustKubectl(t, "", "create", "quota", "ports", "--hard=services.nodeports=0")
	w.MustKubectl(t, "", "patch", "quota/ports", "--subresource=status", "-p",
		`{"status": {"hard": {"services.nodeports": "0"}, "used": {"services.nodeports": "0"}}}`)
	denied := func() (string, Query) {
		service := w.create(t, "Service", true, "spec: {ports: [{port: 80}]}")
		query := w.query(t, service)
		if _, err := w.As("alice").Kubectl("", "patch", service, "-p", `{"spec": {"type": "NodePort"}}`); err == nil {
			t.Fatal("the quota did not deny the edit")
		}
		return service, query
	}
	service, query := denied()
	w.As("bob").MustKubectl(t, "", "annotate", service, "a=b")
	w.expect(t, query, "")

	_, query = denied()
	query.Manager = "kube-controller-manager"
	w.expect(t, query, "")

	// A request that changes nothing is no rival.
	target := w.create(t, "ConfigMap", true, "")
	w.As("bob").MustKubectl(t, "", "patch", target, "-p", "{}")
	w.expectEdit(t, target, "alice kubectl-annotate")
}

func refusesStrangers(t *testing.T, w *world) {
	const (
		review = `{"request": {"operation": "DELETE", "userInfo": {"username": "bob"}, "oldObject": {"metadata": {"name": "n", "uid": "u"}}}}`
		passed = `{"change": {"name": "n", "uid": "u", "deleted": true}, "user": "bob"}`
	)
	data, err := newCredentials(w.front.host(), time.Hour)
	must(t, err)
	own, lookalike := w.front.credentials.Load(), parseCredentials(data, w.front.host())
	post := func(path, body string, want int, certificates ...tls.Certificate) {
		t.Helper()
		client := http.Client{Transport: &http.Transport{DisableKeepAlives: true,
			TLSClientConfig: &tls.Config{RootCAs: own.trusted, ServerName: w.front.host(), Certificates: certificates}}}
		response, err := client.Post("https://"+w.front.addr.String()+path, "application/json", strings.NewReader(body))
		must(t, err)
		if _ = response.Body.Close(); response.StatusCode != want {
			t.Errorf("got %s, want %d", response.Status, want)
		}
	}
	query := Query{Key: object.Key{Name: "n"}, UID: "u", Deleted: true}
	post(reviewPath, review, http.StatusNotFound)
	post(reviewPath+lookalike.token, review, http.StatusNotFound)
	post(reviewPath+own.token, "{}", http.StatusBadRequest)
	post(peerPath, passed, http.StatusForbidden)
	post(peerPath, passed, http.StatusForbidden, lookalike.certificate)
	w.expect(t, query, "")
	post(reviewPath+own.token, review, http.StatusOK)
	w.expect(t, query, "bob")
}

func isQuiet(t *testing.T, w *world) {
	before, err := w.Requests()
	must(t, err)
	for end := time.Now().Add(3 * minPause); time.Now().Before(end); {
		w.awaitRecording(t)
	}
	after, err := w.Requests()
	must(t, err)
	if len(after) > len(before) {
		t.Errorf("the replicas asked %v", after[len(before):])
	}
}

func restores(t *testing.T, w *world) {
	chart := t.TempDir()
	must(t, os.Mkdir(filepath.Join(chart, "templates"), 0o700))
	must(t, os.WriteFile(filepath.Join(chart, "Chart.yaml"), []byte("{apiVersion: v2, name: who, version: 1.0.0}"), 0o600))
	must(t, os.WriteFile(filepath.Join(chart, "templates", "who.yaml"), []byte(chartObjects), 0o600))
	token := w.front.credentials.Load().token
	for range 2 {
		_, err := w.Run("helm", "", "upgrade", "--install", "--take-ownership", "who", chart)
		must(t, err)
	}
	w.expectEdit(t, w.create(t, "ConfigMap", true, ""), "alice kubectl-annotate")

	w.MustKubectl(t, "", "patch", "validatingwebhookconfiguration/who", "--type=merge", "-p", `{"webhooks": null}`)
	w.awaitRecording(t)
	w.MustKubectl(t, "", "delete", "secret/who")
	w.awaitAgreement(t, func(current *credentials) bool { return current.token != token })
	w.awaitRecording(t)
}

func (w *world) awaitAgreement(t *testing.T, good func(*credentials) bool) {
	t.Helper()
	testenv.Eventually(t, "new credentials on both replicas", func() error {
		if front := w.front.credentials.Load(); !good(front) || !bytes.Equal(front.bundle, w.back.credentials.Load().bundle) {
			return errors.New("they are old, or differ")
		}
		return nil
	})
}

func renews(t *testing.T, w *world) {
	// The certificate has a year left, so under a lifetime of nearly three years it is due in a few seconds.
	old := w.front.credentials.Load()
	w.start(t, Config{lifetime: 3 * (time.Until(old.certificate.Leaf.NotAfter) - 3*time.Second)})
	w.awaitAgreement(t, func(current *credentials) bool { return !current.certificate.Leaf.Equal(old.certificate.Leaf) })
	if current := w.front.credentials.Load(); current.token != old.token || !bytes.Contains(current.bundle, old.bundle) {
		t.Error("a replica that has not seen the renewal yet would be locked out")
	}
	w.awaitRecording(t)
}

func coversUnlabelled(t *testing.T, w *world) {
	w.start(t, Config{Unlabelled: true})
	w.expectEdit(t, w.create(t, "ConfigMap", false, ""), "alice kubectl-annotate")
	w.expectEdit(t, w.create(t, "Secret", false, ""), "")
}

func failsOpen(t *testing.T, w *world) {
	w.stop()
	testenv.Eventually(t, "the server's end", func() error {
		target := w.create(t, "ConfigMap", true, "")
		query := w.query(t, target)
		w.As("alice").MustKubectl(t, "", "annotate", target, "a=b")
		if user, _ := w.front.Who(query); user != "" {
			return errors.New("it still records")
		}
		return nil
	})
}

func TestBadFlagsAreNamed(t *testing.T) {
	for _, service := range []string{"", "ns/who", "who:https", "who:0", "who:70000"} {
		_, err := Start(t.Context(), Config{Namespace: "n", Listen: "127.0.0.1:0", Webhook: "w", Service: service})
		if err == nil || !strings.Contains(err.Error(), "--attribution-service") {
			t.Errorf("%q gave %v", service, err)
		}
	}
}
