package attribution

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/syncd-dev/syncd/internal/testenv"
	"github.com/syncd-dev/syncd/pkg/object"
)

// chartObjects is what the package comment asks of the chart. Without a node, the Service is a name for loopback.
const chartObjects = `---
{apiVersion: v1, kind: Service, metadata: {name: who}, spec: {type: ExternalName, externalName: localhost}}
---
{apiVersion: v1, kind: Secret, metadata: {name: who}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: who}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: who}
rules:
- {apiGroups: [""], resources: [secrets], resourceNames: [who], verbs: [get, list, watch, update]}
- {apiGroups: [""], resources: [secrets], verbs: [create]}
- {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
- {apiGroups: [""], resources: [configmaps], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: who}
rules:
- {apiGroups: [admissionregistration.k8s.io], resources: [validatingwebhookconfigurations], resourceNames: [who], verbs: [get, list, watch, update]}
`

// world is a cluster with two replicas. The API server calls only front, and questions go to back.
type world struct {
	*testenv.Cluster
	front, back *Recorder
	stop        context.CancelFunc
	objects     int
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newWorld(t *testing.T) *world {
	w := &world{Cluster: testenv.New(t, testenv.Options{AuditUser: "guest"})}
	w.MustKubectl(t, chartObjects, "apply", "-f", "-")
	w.MustKubectl(t, "", "create", "rolebinding", "who", "--role=who", "--user=guest")
	w.MustKubectl(t, "", "create", "clusterrolebinding", "who", "--clusterrole=who", "--user=guest")
	return w
}

// start replaces the replicas, and returns once they record.
func (w *world) start(t *testing.T, config Config) {
	t.Helper()
	if w.stop != nil {
		w.stop()
	}
	ctx, stop := context.WithCancel(context.Background())
	w.stop = stop
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, free.Close())
	config.REST, config.Namespace, config.Webhook, config.Log = w.As("guest").Config, "default", "who", slog.New(slog.DiscardHandler)
	config.Service = fmt.Sprintf("who:%d", free.Addr().(*net.TCPAddr).Port)
	// An EndpointSlice cannot hold a loopback address, so its address is swapped for one.
	config.dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		_, port, _ := net.SplitHostPort(address)
		return (&net.Dialer{}).DialContext(ctx, network, "127.0.0.1:"+port)
	}
	config.Listen = free.Addr().String()
	w.front, err = Start(ctx, config)
	must(t, err)
	config.Listen = "127.0.0.1:0"
	w.back, err = Start(ctx, config)
	must(t, err)
	w.MustKubectl(t, fmt.Sprintf(`{"apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "addressType": "IPv4",
		"metadata": {"name": "who", "labels": {"kubernetes.io/service-name": "who"}},
		"ports": [{"port": %d}], "endpoints": [{"addresses": ["192.0.2.1"], "conditions": {"ready": false}}]}`,
		w.back.addr.(*net.TCPAddr).Port), "apply", "-f", "-")
	w.awaitRecording(t)
}

// awaitRecording edits an object until an edit is attributed.
func (w *world) awaitRecording(t *testing.T) {
	t.Helper()
	probe := w.create(t, "ConfigMap", true, "")
	testenv.Eventually(t, "a recorded edit", func() error {
		query := w.query(t, probe)
		w.As("alice").MustKubectl(t, "", "annotate", "--overwrite", probe, "at="+time.Now().Format(time.RFC3339Nano))
		if user, _ := w.back.Who(query); user != "alice" {
			return errors.New("the edit has no user")
		}
		return nil
	})
}

// create returns kind/name.
func (w *world) create(t *testing.T, kind string, managed bool, body string) string {
	t.Helper()
	w.objects++
	name, version := fmt.Sprintf("o%d", w.objects), "v1"
	if kind == "Deployment" {
		version = "apps/v1"
	}
	labels := "own: " + name
	if managed {
		labels += ", " + object.ManagedLabel + `: "7"`
	}
	w.MustKubectl(t, fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s, labels: {%s}}\n%s", version, kind, name, labels, body), "create", "-f", "-")
	return kind + "/" + name
}

// query asks about the object's next edit.
func (w *world) query(t *testing.T, target string) Query {
	t.Helper()
	got := strings.Split(w.MustKubectl(t, "", "get", target, "-o",
		"jsonpath={.kind},{.metadata.namespace},{.metadata.name},{.metadata.uid},{.metadata.resourceVersion}"), ",")
	return Query{Key: object.Key{Kind: got[0], Namespace: got[1], Name: got[2]}, UID: types.UID(got[3]), From: got[4]}
}

// expect waits for "user manager" on the replica that got the record second. Nobody is expected on the one that would
// have got it first, before the request was answered.
func (w *world) expect(t *testing.T, query Query, want string) {
	t.Helper()
	check := func(r *Recorder) error {
		user, manager := r.Who(query)
		if got := strings.TrimSpace(user + " " + manager); got != want {
			return fmt.Errorf("Who(%+v) = %q, want %q", query, got, want)
		}
		return nil
	}
	must(t, check(w.front))
	testenv.Eventually(t, "the other replica", func() error { return check(w.back) })
}
