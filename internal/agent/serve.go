package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/pprof"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncd-dev/syncd/internal/kube"
	"github.com/syncd-dev/syncd/internal/push"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
	"github.com/syncd-dev/syncd/pkg/source"
)

// serve starts the HTTP servers, and returns the function that stops them.
func (a *agent) serve() (stop func(), err error) {
	var servers []*http.Server
	stop = func() {
		for _, server := range servers {
			_ = server.Close() // nothing that they answer is worth waiting for
		}
	}
	if a.PushListen != "" && len(a.pushToken()) == 0 {
		return nil, errors.New("--push-listen needs --push-token-file, a readable file that holds the webhooks' secret")
	}
	for _, endpoint := range []struct {
		flag, address string
		handler       http.Handler
	}{
		{"--listen", a.Listen, a.probes()},
		{"--push-listen", a.PushListen, push.Handler(push.Config{Secret: a.pushToken, Trigger: a.onPush, Log: a.Log})},
	} {
		if endpoint.address == "" {
			continue
		}
		listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", endpoint.address)
		if err != nil {
			stop()
			return nil, fmt.Errorf("%w; choose another address with %s", err, endpoint.flag)
		}
		server := &http.Server{Handler: endpoint.handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
		servers = append(servers, server)
		a.Log.Info("listening", "flag", endpoint.flag, "address", listener.Addr().String())
		go func() { _ = server.Serve(listener) }() // it ends with Close
	}
	return stop, nil
}

func (a *agent) probes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !a.ready.Load() {
			http.Error(w, "starting", http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ok\n")
	})
	mux.Handle("GET /metrics", a.metrics.Handler())
	if a.Pprof {
		mux.HandleFunc("/debug/pprof/", pprof.Index)
		mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
		mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	}
	return mux
}

// pushToken is read for each request, so that a rotated Secret needs no restart.
func (a *agent) pushToken() []byte {
	token, _ := os.ReadFile(a.PushTokenFile) // with no token every request is refused
	return bytes.TrimSpace(token)
}

// onPush polls the Syncs that this replica serves. It reaches any other through the Sync's refresh annotation.
func (a *agent) onPush(ctx context.Context, pushed push.Push) error {
	now, controller := time.Now(), a.leading.Load()
	var syncs []*v1alpha1.Sync
	if controller != nil {
		syncs = controller.roster.all()
	}
	for _, namespace := range a.syncNamespaces() {
		if controller != nil {
			break
		}
		listed, err := kube.Syncs(a.cluster.Dynamic, namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		syncs = append(syncs, listed...)
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, v1alpha1.RefreshAnnotation, now.UTC().Format(time.RFC3339Nano))
	var refreshes errgroup.Group
	refreshes.SetLimit(16)
	for _, sync := range syncs {
		if !concerns(pushed, sync.Spec.Source) || controller != nil && controller.poll(sync, now) {
			continue
		}
		refreshes.Go(func() error {
			if _, err := kube.Syncs(a.cluster.Dynamic, sync.Namespace).Patch(ctx, sync.Name, "syncd-push", patch); !apierrors.IsNotFound(err) {
				return err
			}
			return nil
		})
	}
	return refreshes.Wait()
}

// concerns errs towards yes, since a poll too many costs one listing.
func concerns(pushed push.Push, from v1alpha1.Source) bool {
	repo := len(pushed.URLs) == 0 || slices.ContainsFunc(pushed.URLs, func(url string) bool { return source.SameRepo(url, from.URL) })
	ref := len(pushed.Refs) == 0 || from.Ref == "" || from.Ref == "HEAD" ||
		slices.ContainsFunc(pushed.Refs, func(ref string) bool { return ref == from.Ref || strings.HasSuffix(ref, "/"+from.Ref) })
	return repo && ref
}
