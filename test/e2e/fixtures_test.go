//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"testing"
	"time"
)

type files = map[string]string

const (
	uid     = "{.metadata.uid}"
	uids    = "{.items[*].metadata.uid}"
	colour  = "{.data.colour}"
	version = "{.spec.template.spec.containers[0].env[0].value}"
	webPods = "pods -l app=web"
)

func configMap(name, colour string, wave int) string {
	return fmt.Sprintf(`apiVersion: v1
kind: ConfigMap
metadata: {name: %s, annotations: {syncd.dev/wave: "%d"}}
data: {colour: %s}
`, name, wave, colour)
}

func web(version string) string {
	return fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - {name: web, image: "local.test/idle:1", env: [{name: VERSION, value: %q}]}
`, version)
}

// job runs hack/idle with a verb and its argument.
func job(annotation, verb, arg string) string {
	return fmt.Sprintf(`apiVersion: batch/v1
kind: Job
metadata: {name: migrate, annotations: {%s}}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - {name: migrate, image: "local.test/idle:1", args: [%q, %q]}
`, annotation, verb, arg)
}

// gate holds each pod that runs `idle get URL` until the test lets it through.
type gate struct {
	t       *testing.T
	url     string
	waiting chan chan<- struct{}
}

func newGate(t *testing.T) *gate {
	listener, err := net.Listen("tcp", podsReach)
	if err != nil {
		t.Fatal(err)
	}
	g := &gate{t: t, url: "http://" + listener.Addr().String(), waiting: make(chan chan<- struct{}, 100)}
	server := &http.Server{Handler: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		pass := make(chan struct{})
		g.waiting <- pass
		select {
		case <-pass:
		case <-r.Context().Done():
		}
	})}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return g
}

// awaitPod returns when a pod has come to the gate. Closing the channel lets it through.
func (g *gate) awaitPod() chan<- struct{} {
	g.t.Helper()
	select {
	case pass := <-g.waiting:
		return pass
	case <-time.After(2 * time.Minute):
		g.t.Fatal("no pod came to the gate")
		return nil
	}
}
