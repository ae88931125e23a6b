package attribution

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/syncd-dev/syncd/pkg/object"
)

// Config says where a Recorder listens, and names the objects that the package comment describes.
type Config struct {
	// REST must not be fenced: a standby writes too.
	REST *rest.Config
	// Namespace is the agent's own.
	Namespace string
	// Listen is the address of the TLS server, such as ":9443".
	Listen string
	// Service is NAME or NAME:PORT. NAME is also the Secret's.
	Service string
	// Webhook names the ValidatingWebhookConfiguration.
	Webhook string
	// Unlabelled also covers objects without the managed label, which is all that Observe mode has.
	Unlabelled bool
	// PodName and PodIP spare the replica from passing records to itself.
	PodName, PodIP string
	Log            *slog.Logger

	lifetime time.Duration
	dial     func(ctx context.Context, network, address string) (net.Conn, error)
}

// Query names one change of one object.
type Query struct {
	Key object.Key
	UID types.UID
	// From is the object's resourceVersion just before the edit. A deletion needs none.
	From    string
	Deleted bool
	// Manager is the field manager that the edit left on the object, if known. It exposes a recorded request that
	// was denied later, or lost to a write that the webhook skips.
	Manager string
}

// Recorder serves the webhook and remembers its requests.
type Recorder struct {
	config      Config
	client      kubernetes.Interface
	service     string
	servicePort int32
	addr        net.Addr

	credentials atomic.Pointer[credentials]
	records     *store
	peers       *peers
}

// Start listens, and until ctx ends keeps the Secret and the webhook configuration right. It does not wait for the
// cluster: what goes wrong there is logged and retried, and only leaves Who without answers.
func Start(ctx context.Context, config Config) (*Recorder, error) {
	config.Log = cmp.Or(config.Log, slog.Default()).With("component", "attribution")
	config.lifetime = cmp.Or(config.lifetime, certificateLifetime)
	r := &Recorder{config: config, records: newStore(maxRecords)}
	if config.Namespace == "" || config.Listen == "" || config.Webhook == "" {
		return nil, errors.New("attribution needs a namespace, --attribution-listen, --attribution-service and --attribution-webhook")
	}
	var err error
	if r.service, r.servicePort, err = parseService(config.Service); err != nil {
		return nil, err
	}
	if r.client, err = kubernetes.NewForConfig(config.REST); err != nil {
		return nil, err
	}
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", config.Listen)
	if err != nil {
		return nil, fmt.Errorf("--attribution-listen: %w", err)
	}
	r.addr = listener.Addr()
	r.peers = r.watchPeers(ctx)
	go r.serve(ctx, listener)
	go r.maintain(ctx)
	return r, nil
}

// Who returns the authenticated user behind a change, and the request's field manager if it had one. It returns at
// once. Both are empty if no request was recorded, if requests by different users could have made the change, or if
// the Recorder is nil.
func (r *Recorder) Who(query Query) (user, fieldManager string) {
	if r == nil {
		return "", ""
	}
	about := change{Namespace: query.Key.Namespace, Name: query.Key.Name, UID: query.UID, Deleted: query.Deleted}
	if !query.Deleted {
		about.From = query.From
	}
	user, fieldManager = r.records.find(about, time.Now())
	if !query.Deleted && query.Manager != "" && fieldManager != "" && query.Manager != fieldManager {
		return "", ""
	}
	return user, fieldManager
}

func parseService(text string) (name string, port int32, err error) {
	name, digits, _ := strings.Cut(text, ":")
	number, err := strconv.ParseUint(cmp.Or(digits, "443"), 10, 16)
	if err != nil || number == 0 || len(validation.IsDNS1123Label(name)) > 0 {
		return "", 0, fmt.Errorf("--attribution-service %q is not the NAME or NAME:PORT of a Service in the agent's namespace", text)
	}
	return name, int32(number), nil
}

// host is the name that the API server and the peers expect in the certificate.
func (r *Recorder) host() string { return r.service + "." + r.config.Namespace + ".svc" }

func (r *Recorder) serve(ctx context.Context, listener net.Listener) {
	routes := http.NewServeMux()
	routes.HandleFunc("POST "+reviewPath+"{token}", r.review)
	routes.HandleFunc("POST "+peerPath, r.receive)
	server := &http.Server{
		Handler: routes, ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		MaxHeaderBytes: 16 << 10, ErrorLog: slog.NewLogLogger(r.config.Log.Handler(), slog.LevelDebug),
		TLSConfig: &tls.Config{
			MinVersion: tls.VersionTLS12,
			// An API server may offer a certificate of its own, so only the peers' route checks it.
			ClientAuth: tls.RequestClientCert,
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
				if current := r.credentials.Load(); current != nil {
					return &current.certificate, nil
				}
				return nil, errNoCredentials
			},
		},
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.ServeTLS(listener, "", ""); ctx.Err() == nil {
		r.config.Log.Error("the webhook server stopped; drift is reported without users", "error", err)
	}
}
