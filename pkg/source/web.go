package source

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const maxRedirects = 10

// webClient sends HTTP requests under a request's rules about hosts.
type webClient struct {
	transport *http.Transport
	// proxy is the Secret's. One from the environment is the operator's own, and is not checked.
	proxy *url.URL
}

func newWebClient(creds credentials) (*webClient, error) {
	proxy, err := creds.proxy()
	if err != nil {
		return nil, err
	}
	config, err := tlsConfig(creds)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, ForceAttemptHTTP2: true,
		DialContext:     (&net.Dialer{}).DialContext,
		IdleConnTimeout: 90 * time.Second,
		// A handshake outlives the request that began it, so it needs a limit of its own.
		TLSHandshakeTimeout: 30 * time.Second,
		// Without pings, a dead HTTP/2 connection would be reused for every poll.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 45 * time.Second},
	}
	if proxy != nil {
		transport.Proxy = http.ProxyURL(proxy)
	}
	return &webClient{transport: transport, proxy: proxy}, nil
}

func tlsConfig(creds credentials) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if ca := creds["ca.crt"]; ca != "" {
		if config.RootCAs, _ = x509.SystemCertPool(); config.RootCAs == nil {
			config.RootCAs = x509.NewCertPool()
		}
		if !config.RootCAs.AppendCertsFromPEM([]byte(ca)) {
			return nil, errors.New("the Secret's ca.crt holds no certificate; give it the CA's certificate as PEM")
		}
	}
	if creds["tls.crt"]+creds["tls.key"] != "" {
		pair, err := tls.X509KeyPair([]byte(creds["tls.crt"]), []byte(creds["tls.key"]))
		if err != nil {
			return nil, errors.New("the Secret's tls.crt and tls.key are not a certificate and its key; give both as PEM")
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// do follows redirects, but sends the Authorization header only to the server that it was set for.
func (w *webClient) do(req *http.Request, guard *hostGuard) (*http.Response, error) {
	if err := guard.check("the server", req.URL.Hostname()); err != nil {
		return nil, err
	}
	if w.proxy != nil {
		if err := guard.check("the proxy", w.proxy.Hostname()); err != nil {
			return nil, err
		}
	}
	client := http.Client{Transport: w.transport, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		return checkRedirect(next, via, guard)
	}}
	resp, err := client.Do(req)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return nil, explainWebError(wrapped.Err, req.Header.Get("Authorization")) // The wrapper would quote the URL.
	}
	return resp, err
}

func checkRedirect(next *http.Request, via []*http.Request, guard *hostGuard) error {
	switch {
	case len(via) >= maxRedirects:
		return errors.New("too many redirects; check the URL")
	case next.URL.Scheme != "https" && via[len(via)-1].URL.Scheme == "https":
		return errors.New("the server redirects from HTTPS to plain HTTP; mend its public URL")
	case !sameServer(via[0].URL, next.URL):
		next.Header.Del("Authorization")
	}
	next.Header.Del("Referer")
	return guard.check("the redirect's target", next.URL.Hostname())
}

// sameServer also holds for the move from HTTP to HTTPS on the default ports.
func sameServer(from, to *url.URL) bool {
	return strings.EqualFold(from.Host, to.Host) && (from.Scheme == to.Scheme || to.Scheme == "https")
}

func explainWebError(err error, authorization string) error {
	if errors.Is(err, errHostRefused) {
		return err
	}
	text := redact(err.Error(), authorization)
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return fmt.Errorf("%s; put the CA's certificate in the Secret as ca.crt", text)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok || errors.Is(err, http.ErrSchemeMismatch) {
		return fmt.Errorf("%s; check the port, and whether the URL should start with http://", text)
	}
	if _, ok := errors.AsType[*net.OpError](err); ok || errors.Is(err, io.EOF) {
		return fmt.Errorf("the connection failed: %s; check the host and port, and that the server is up", text)
	}
	return errors.New(text)
}

func statusText(resp *http.Response) string {
	return strings.TrimSpace(fmt.Sprintf("%d %s", resp.StatusCode, http.StatusText(resp.StatusCode)))
}
