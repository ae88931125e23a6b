//go:build linux

package rig

import (
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/syncd-dev/syncd/internal/testenv"
)

// Proxy stands between an agent and the API server, over TLS and HTTP/2 like the real connection.
type Proxy struct {
	// User reaches the cluster through the proxy, as the user syncd.
	User   testenv.User
	server *httptest.Server
}

// StartProxy puts wrap around the forwarding of each request. The name must be unique in the cluster.
func StartProxy(cluster *testenv.Cluster, name string, wrap func(forward http.Handler) http.Handler) (*Proxy, error) {
	upstream := cluster.As("syncd").Config
	target, err := url.Parse(upstream.Host)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(upstream))
	if err != nil {
		return nil, err
	}
	quiet := log.New(io.Discard, "", 0)
	server := httptest.NewUnstartedServer(wrap(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, Transport: transport, FlushInterval: -1, ErrorLog: quiet,
	}))
	server.EnableHTTP2, server.Config.ErrorLog = true, quiet
	server.StartTLS()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	proxy := &Proxy{server: server, User: testenv.User{
		Config:     &rest.Config{Host: server.URL, BearerToken: upstream.BearerToken, TLSClientConfig: rest.TLSClientConfig{CAData: ca}, QPS: -1},
		Kubeconfig: filepath.Join(cluster.Dir, name+"-proxy.kubeconfig"),
	}}
	err = clientcmd.WriteToFile(clientcmdapi.Config{
		CurrentContext: name,
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: server.URL, CertificateAuthorityData: ca}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: upstream.BearerToken}},
	}, proxy.User.Kubeconfig)
	if err != nil {
		proxy.Close()
		return nil, err
	}
	return proxy, nil
}

// Close cuts all connections.
func (p *Proxy) Close() {
	p.server.CloseClientConnections()
	p.server.Close()
}

// IsWatch reports whether the request opens a watch.
func IsWatch(r *http.Request) bool { return r.URL.Query().Get("watch") == "true" }

// Status is the body with which the API server reports an error.
func Status(err *apierrors.StatusError) metav1.Status {
	status := err.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	return status
}

// Refuse answers as the API server does with that error.
func Refuse(w http.ResponseWriter, err *apierrors.StatusError) {
	if apierrors.IsTooManyRequests(err) {
		w.Header().Set("Retry-After", "1")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(err.Status().Code))
	_ = json.NewEncoder(w).Encode(Status(err))
}
