package chartrepo

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// A credential is what to use for one host.
type credential struct {
	address            *url.URL
	username, password string
	ca                 []byte
}

func parseCredentials(secrets []map[string][]byte) ([]credential, error) {
	var all []credential
	for i, data := range secrets {
		var config struct {
			Auths map[string]struct{ Username, Password, Auth string }
		}
		if raw, found := data[".dockerconfigjson"]; found && json.Unmarshal(raw, &config) != nil {
			return nil, fmt.Errorf("chart credential %d: .dockerconfigjson is not valid JSON; make it with kubectl create secret docker-registry", i+1)
		}
		for _, host := range slices.Sorted(maps.Keys(config.Auths)) {
			auth := config.Auths[host]
			if pair, err := base64.StdEncoding.DecodeString(auth.Auth); err == nil && len(pair) > 0 {
				auth.Username, auth.Password, _ = strings.Cut(string(pair), ":")
			}
			if address := parseAddress(host); address != nil {
				all = append(all, credential{address, auth.Username, auth.Password, data["ca.crt"]})
			}
		}
		text := func(key string) string { return strings.TrimRight(string(data[key]), "\r\n") }
		if address := parseAddress(text("url")); address != nil {
			all = append(all, credential{address, text("username"), text("password"), data["ca.crt"]})
		} else if config.Auths == nil {
			return nil, fmt.Errorf("chart credential %d names no host; give its Secret the key url or .dockerconfigjson", i+1)
		}
	}
	return all, nil
}

func parseAddress(text string) *url.URL {
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	if address, err := url.Parse(text); err == nil && address.Host != "" {
		return address
	}
	return nil
}

// Secrets returns the values that must stay out of messages.
func (c Client) Secrets() []string {
	credentials, _ := parseCredentials(c.Credentials) // what does not parse is never used
	var secrets []string
	for _, known := range credentials {
		if known.password != "" {
			secrets = append(secrets, known.password, known.username+":"+known.password)
		}
	}
	return secrets
}

// endpoint is a host and a port, so a credential for HTTPS is never sent to plain HTTP's port.
func endpoint(address *url.URL) string {
	host, port := strings.ToLower(address.Hostname()), "443"
	if host == "docker.io" || host == "index.docker.io" {
		host = "registry-1.docker.io"
	}
	if address.Scheme == "http" {
		port = "80"
	}
	return net.JoinHostPort(host, cmp.Or(address.Port(), port))
}

// A transport applies the host rule and each host's CA to every request.
type transport struct {
	Client
	credentials []credential
	basicAuth   bool // send each host its password unasked; a registry asks first
	byEndpoint  map[string]*http.Transport
}

func (c Client) newTransport(basicAuth bool) (*transport, error) {
	credentials, err := parseCredentials(c.Credentials)
	return &transport{Client: c, credentials: credentials, basicAuth: basicAuth, byEndpoint: map[string]*http.Transport{}}, err
}

// credentialFor prefers, among those of the address's host, the one with the longest matching path.
func (t *transport) credentialFor(address *url.URL) (best credential) {
	longest := -2
	for _, known := range t.credentials {
		length := -1
		if prefix := strings.TrimSuffix(known.address.Path, "/"); strings.HasPrefix(address.Path+"/", prefix+"/") {
			length = len(prefix)
		}
		if endpoint(known.address) == endpoint(address) && length > longest {
			best, longest = known, length
		}
	}
	return best
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := t.checkHost(request.URL); err != nil {
		return nil, err
	}
	request = request.Clone(request.Context())
	first := request
	for first.Response != nil {
		first = first.Response.Request
	}
	if endpoint(first.URL) != endpoint(request.URL) {
		// After a redirect, net/http would keep the header for a subdomain or another port.
		request.Header.Del("Authorization")
	}
	if known := t.credentialFor(request.URL); t.basicAuth && known.password != "" && (request.URL.Scheme == "https" || known.address.Scheme == "http") {
		request.SetBasicAuth(known.username, known.password)
	}
	base, err := t.base(request.URL)
	if err != nil {
		return nil, err
	}
	return base.RoundTrip(request)
}

func (t *transport) base(address *url.URL) (*http.Transport, error) {
	if base := t.byEndpoint[endpoint(address)]; base != nil {
		return base, nil
	}
	base := &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: 15 * time.Second}).DialContext,
		TLSHandshakeTimeout:   15 * time.Second,
		ResponseHeaderTimeout: 30 * time.Second,
	}
	if ca := t.credentialFor(address).ca; len(ca) > 0 {
		roots := x509.NewCertPool()
		if !roots.AppendCertsFromPEM(ca) {
			return nil, errors.New("ca.crt holds no PEM certificate; correct the Secret")
		}
		base.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	}
	t.byEndpoint[endpoint(address)] = base
	return base, nil
}

func (t *transport) close() {
	for _, base := range t.byEndpoint {
		base.CloseIdleConnections()
	}
}
