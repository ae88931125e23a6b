package attribution

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

const (
	peerPath  = "/records"
	maxRecord = 16 << 10
	// peerWait is how long a request is held up for its record to reach the peers. Sending goes on until peerTimeout.
	peerWait    = 250 * time.Millisecond
	peerTimeout = 2 * time.Second
	maxSending  = 1024
)

// peers passes records to the other pods behind the Service.
type peers struct {
	config    Config
	slices    cache.Store
	client    *http.Client
	sending   chan struct{}
	complaint rate.Sometimes
}

func (r *Recorder) watchPeers(ctx context.Context) *peers {
	transport := &http.Transport{DialTLSContext: r.dialPeer, MaxIdleConnsPerHost: 8, IdleConnTimeout: time.Minute}
	context.AfterFunc(ctx, transport.CloseIdleConnections)
	source := cache.NewFilteredListWatchFromClient(r.client.DiscoveryV1().RESTClient(), "endpointslices", r.config.Namespace,
		func(options *metav1.ListOptions) {
			options.LabelSelector = discoveryv1.LabelServiceName + "=" + r.service
		})
	return &peers{
		config:    r.config,
		slices:    r.inform(ctx, &discoveryv1.EndpointSlice{}, cache.ResourceEventHandlerFuncs{}, source),
		client:    &http.Client{Transport: transport, Timeout: peerTimeout},
		sending:   make(chan struct{}, maxSending),
		complaint: rate.Sometimes{Interval: time.Minute},
	}
}

// dialPeer is called only while serving a request, so there are credentials.
func (r *Recorder) dialPeer(ctx context.Context, network, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, peerTimeout)
	defer cancel()
	dial := r.config.dial
	if dial == nil {
		dial = (&net.Dialer{}).DialContext
	}
	plain, err := dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	current := r.credentials.Load()
	conn := tls.Client(plain, &tls.Config{
		MinVersion: tls.VersionTLS13, ServerName: r.host(), RootCAs: current.trusted, Certificates: []tls.Certificate{current.certificate},
	})
	if err := conn.HandshakeContext(ctx); err != nil {
		_ = plain.Close()
		return nil, err
	}
	return conn, nil
}

// addresses includes pods that are not ready: one of them may be about to lead, or still leading.
func (p *peers) addresses() []string {
	var all []string
	for _, item := range p.slices.List() {
		slice, ok := item.(*discoveryv1.EndpointSlice)
		if !ok || len(slice.Ports) == 0 || slice.Ports[0].Port == nil {
			continue
		}
		for _, endpoint := range slice.Endpoints {
			self := endpoint.Addresses[0] == p.config.PodIP || endpoint.TargetRef != nil && endpoint.TargetRef.Name == p.config.PodName
			if !self {
				all = append(all, net.JoinHostPort(endpoint.Addresses[0], strconv.Itoa(int(*slice.Ports[0].Port))))
			}
		}
	}
	return all
}

// pass waits for the peers, so that the leader has the record before the write happens, whichever replica was asked.
func (p *peers) pass(made record) {
	body, _ := json.Marshal(made) // Strings and booleans always encode.
	var sends sync.WaitGroup
	for _, address := range p.addresses() {
		select {
		case p.sending <- struct{}{}:
			sends.Go(func() {
				defer func() { <-p.sending }()
				p.complain(address, p.send(address, body))
			})
		default:
			p.complain(address, fmt.Errorf("%d records are under way already", maxSending))
		}
	}
	done := make(chan struct{})
	go func() {
		sends.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(peerWait):
	}
}

func (p *peers) send(address string, body []byte) error {
	// The record outlives the request that it came from; the client has a timeout.
	request, err := http.NewRequestWithContext(context.Background(), http.MethodPost, "https://"+address+peerPath, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := p.client.Do(request)
	if err != nil {
		return err
	}
	_ = response.Body.Close()
	if response.StatusCode != http.StatusNoContent {
		return fmt.Errorf("it answered %s", response.Status)
	}
	return nil
}

func (p *peers) complain(address string, err error) {
	if err != nil {
		p.complaint.Do(func() {
			p.config.Log.Warn("cannot pass a record to a peer; it may report drift without the user", "peer", address, "error", err)
		})
	}
}

// receive takes a record from a peer, and passes it no further.
func (r *Recorder) receive(w http.ResponseWriter, request *http.Request) {
	if !r.credentials.Load().trusts(request.TLS.PeerCertificates) {
		// A new connection will bring the peer's current certificate.
		w.Header().Set("Connection", "close")
		http.Error(w, "only a replica of syncd may send records", http.StatusForbidden)
		return
	}
	var made record
	if err := json.NewDecoder(http.MaxBytesReader(w, request.Body, maxRecord)).Decode(&made); err != nil {
		http.Error(w, "the body is not a record", http.StatusBadRequest)
		return
	}
	r.records.add(made, time.Now())
	w.WriteHeader(http.StatusNoContent)
}

func (c *credentials) trusts(chain []*x509.Certificate) bool {
	if len(chain) == 0 {
		return false
	}
	_, err := chain[0].Verify(x509.VerifyOptions{Roots: c.trusted, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}})
	return err == nil
}
