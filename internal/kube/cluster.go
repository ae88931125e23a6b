package kube

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/syncd-dev/syncd/pkg/object"
)

// requestTimeout is above the 30 s that an admission webhook may take.
const requestTimeout = 40 * time.Second

// Cluster is one identity's clients.
type Cluster struct {
	Dynamic  dynamic.Interface
	Metadata metadata.Interface
	Typed    kubernetes.Interface

	config *rest.Config
}

// Connect makes no request. The clients have no rate limit of their own: callers bound their concurrency, and the
// server's 429s push back.
func Connect(config *rest.Config) (*Cluster, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1
	config.Timeout = 0                        // it would cut watches
	config.WarningHandler = rest.NoWarnings{} // warnings can quote values
	config.DisableCompression = true
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return deadline{next} })
	return connect(config)
}

func connect(config *rest.Config) (*Cluster, error) {
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("setting up the connection to %s: %w", config.Host, err)
	}
	c := &Cluster{config: config}
	if c.Dynamic, err = newDynamic(config, client); err != nil {
		return nil, err
	}
	if c.Metadata, err = metadata.NewForConfigAndClient(config, client); err != nil {
		return nil, err
	}
	c.Typed, err = kubernetes.NewForConfigAndClient(config, client)
	return c, err
}

// Reach checks that the API server answers and accepts the credentials.
func (c *Cluster) Reach(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	err := c.Typed.Discovery().RESTClient().Get().AbsPath("/version").Do(ctx).Error()
	switch {
	case err == nil:
		return nil
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("the cluster at %s refuses the credentials; log in again, or check KUBECONFIG and --context", c.config.Host)
	}
	return fmt.Errorf("cannot reach the cluster at %s: %w; check KUBECONFIG and --context", c.config.Host, err)
}

// deadline bounds every request but watches.
type deadline struct{ next http.RoundTripper }

func (d deadline) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Query().Get("watch") == "true" {
		return d.next.RoundTrip(request)
	}
	ctx, cancel := context.WithTimeout(request.Context(), requestTimeout)
	return RoundTripIn(ctx, cancel, d.next, request)
}

// RoundTripIn sends a request under a context of its own, which it cancels once the answer has been read.
func RoundTripIn(ctx context.Context, cancel context.CancelFunc, next http.RoundTripper, request *http.Request) (*http.Response, error) {
	response, err := next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		cancel()
		return nil, err
	}
	response.Body = cancelOnClose{response.Body, cancel}
	return response, nil
}

type cancelOnClose struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (c cancelOnClose) Close() error {
	defer c.cancel()
	return c.ReadCloser.Close()
}

// EnsureNamespace creates the agent's namespace if it is known to be missing.
func (c *Cluster) EnsureNamespace(ctx context.Context, name string) error {
	if _, err := c.Typed.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		return nil // without the right to look, it is taken to exist
	}
	return c.CreateNamespace(ctx, name)
}

// CreateNamespace creates a namespace, with no marks, unless it exists.
func (c *Cluster) CreateNamespace(ctx context.Context, name string) error {
	_, err := c.Typed.CoreV1().Namespaces().Create(ctx,
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{FieldManager: object.FieldManager})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("creating the namespace %s: %w", name, err)
	}
	return nil
}
