package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/pprof"
	"time"

	"github.com/syncd-dev/syncd/internal/push"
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
