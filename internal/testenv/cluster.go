// Package testenv runs a real Kubernetes control plane on loopback, for tests
// and for programs such as the demo.
//
// A Cluster is etcd and kube-apiserver with RBAC, and on request
// kube-controller-manager. It has no node, so pods never run. It shares nothing
// with other clusters or with the user's kubeconfig. On Linux its processes end
// with the process that started them, even if that one is killed.
package testenv

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/rest"
)

// Options chooses what a Cluster runs. The zero value is the cheapest cluster.
type Options struct {
	// ControllerManager adds kube-controller-manager. Without it nothing is
	// garbage collected, namespaces never finish deleting, ClusterRoles are not
	// aggregated and Deployments get no ReplicaSets.
	ControllerManager bool
	// AuditUser is the user whose requests Cluster.Requests lists.
	AuditUser string
	// Fsync makes etcd flush every write, as in production. Off, its data still
	// survives a restart of etcd, but not of the machine.
	Fsync bool
	// APIServerFlags are added to kube-apiserver's own, and win over them.
	APIServerFlags []string
}

// Cluster is a running control plane. The embedded User is its administrator.
type Cluster struct {
	User
	// Dir holds the data and each process's log. Stop removes it.
	Dir string

	users                        map[string]User
	etcd, apiServer, controllers *process
	audit                        *auditLog
}

// Start returns once the cluster serves requests. The caller must Stop it.
func Start(opts Options) (*Cluster, error) {
	// A port can be taken between being picked and being bound.
	for attempt := 1; ; attempt++ {
		dir, err := os.MkdirTemp("", "syncd-cluster-")
		if err != nil {
			return nil, err
		}
		c := &Cluster{Dir: dir, audit: &auditLog{user: opts.AuditUser, path: filepath.Join(dir, "audit.log")}}
		if err = c.start(opts); err == nil {
			return c, nil
		}
		c.Stop()
		if !errors.Is(err, errPortTaken) || attempt == 5 {
			return nil, err
		}
	}
}

// Stop ends every process and removes Dir. It may be called more than once.
func (c *Cluster) Stop() {
	c.controllers.stop()
	c.apiServer.stop()
	c.etcd.stop()
	_ = os.RemoveAll(c.Dir)
}

// StopAPIServer kills kube-apiserver. RestartAPIServer brings it back.
func (c *Cluster) StopAPIServer() { c.apiServer.stop() }

// RestartAPIServer kills kube-apiserver, starts it at the same address and waits until it is ready.
func (c *Cluster) RestartAPIServer() error {
	c.apiServer.stop()
	if err := c.audit.abandonPending(); err != nil {
		return err
	}
	return c.apiServer.start()
}

// RestartEtcd kills etcd, starts it on the same data and waits until the API server is ready again.
func (c *Cluster) RestartEtcd() error {
	c.etcd.stop()
	if err := c.etcd.start(); err != nil {
		return err
	}
	return c.apiServer.awaitReady()
}

func (c *Cluster) start(opts Options) error {
	ports, err := freePorts(3)
	if err != nil {
		return err
	}
	etcdURL := fmt.Sprintf("http://127.0.0.1:%d", ports[0])
	peerURL := fmt.Sprintf("http://127.0.0.1:%d", ports[1])
	err = errors.Join(c.addUsers(fmt.Sprintf("https://127.0.0.1:%d", ports[2])), c.writeSigningKey(),
		os.WriteFile(c.path("audit-policy.yaml"), c.audit.policy(), 0o600))
	if err != nil {
		return err
	}

	c.etcd = &process{name: "etcd", dir: c.Dir, ready: func() error { return get(http.DefaultClient, etcdURL+"/health") }, args: []string{
		"--data-dir=etcd-data", "--log-level=warn", fmt.Sprintf("--unsafe-no-fsync=%t", !opts.Fsync),
		"--listen-client-urls=" + etcdURL, "--advertise-client-urls=" + etcdURL,
		"--listen-peer-urls=" + peerURL, "--initial-advertise-peer-urls=" + peerURL, "--initial-cluster=default=" + peerURL,
	}}
	c.apiServer = &process{name: "kube-apiserver", dir: c.Dir, args: c.apiServerFlags(opts, etcdURL, ports[2]), ready: func() error {
		// client-go keeps the certificate that it reads first. The key is written once that is whole.
		if _, err := os.Stat(c.path("certs/apiserver.key")); err != nil {
			return err
		}
		return errors.Join(c.get("/readyz"), c.get("/api/v1/namespaces/default"))
	}}
	if err := c.etcd.start(); err != nil {
		return err
	}
	if err := c.apiServer.start(); err != nil || !opts.ControllerManager {
		return err
	}
	c.controllers = &process{name: "kube-controller-manager", dir: c.Dir, args: []string{
		"--kubeconfig=" + c.users[controllerManager].Kubeconfig, "--leader-elect=false", "--secure-port=0",
		"--service-account-private-key-file=signing.key", "--root-ca-file=" + c.Config.CAFile,
		"--kube-api-qps=200", "--kube-api-burst=400",
	}, ready: func() error { return c.get("/api/v1/namespaces/default/serviceaccounts/default") }}
	return c.controllers.start()
}

func (c *Cluster) apiServerFlags(opts Options, etcdURL string, port int) []string {
	flags := []string{
		"--etcd-servers=" + etcdURL, "--cert-dir=certs", fmt.Sprintf("--secure-port=%d", port),
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=10.96.0.0/16", "--allow-privileged",
		"--authorization-mode=RBAC", "--token-auth-file=tokens.csv",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=signing.key", "--service-account-signing-key-file=signing.key",
	}
	if !opts.ControllerManager {
		// Each would wait for a controller: for a default account, or to lift a finalizer.
		flags = append(flags, "--disable-admission-plugins=ServiceAccount,StorageObjectInUseProtection")
	}
	if opts.AuditUser != "" {
		flags = append(flags, "--audit-policy-file=audit-policy.yaml", "--audit-log-path="+c.audit.path,
			"--audit-log-mode=blocking", "--audit-log-maxsize=1000000")
	}
	return append(flags, opts.APIServerFlags...)
}

func (c *Cluster) writeSigningKey() error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	der, err := x509.MarshalECPrivateKey(key)
	if err != nil {
		return err
	}
	return os.WriteFile(c.path("signing.key"), pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}), 0o600)
}

func (c *Cluster) path(name string) string { return filepath.Join(c.Dir, name) }

// get succeeds if the API server answers the user's request for path with 200.
func (u User) get(path string) error {
	client, err := rest.HTTPClientFor(u.Config)
	if err != nil {
		return err
	}
	return get(client, u.Config.Host+path)
}

func get(client *http.Client, url string) error {
	resp, err := (&http.Client{Transport: client.Transport, Timeout: 30 * time.Second}).Get(url)
	if err != nil {
		return err
	}
	_ = resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("GET %s: %s", url, resp.Status)
	}
	return nil
}
