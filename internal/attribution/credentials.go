package attribution

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncd-dev/syncd/pkg/object"
)

const (
	certificateLifetime = 365 * 24 * time.Hour
	clockSkew           = time.Hour

	tokenKey = "token"
	// previousKey holds the certificate before the last renewal, which some replicas may still serve.
	previousKey = "previous.crt"
)

var (
	errNoCredentials = errors.New("the certificate has not been read yet")
	validToken       = regexp.MustCompile(`^[a-z0-9]{26,64}$`)
)

// credentials are what all replicas share through the Secret.
type credentials struct {
	certificate tls.Certificate
	token       string
	bundle      []byte
	trusted     *x509.CertPool
}

// parseCredentials returns nil unless the data is whole and made for host.
func parseCredentials(data map[string][]byte, host string) *credentials {
	certificate, err := tls.X509KeyPair(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey])
	if err != nil || certificate.Leaf.VerifyHostname(host) != nil || !validToken.Match(data[tokenKey]) {
		return nil
	}
	c := &credentials{certificate, string(data[tokenKey]), slices.Concat(data[corev1.TLSCertKey], data[previousKey]), x509.NewCertPool()}
	c.trusted.AppendCertsFromPEM(c.bundle)
	return c
}

// renewAt leaves a third of the lifetime.
func (c *credentials) renewAt(lifetime time.Duration) time.Time {
	return c.certificate.Leaf.NotAfter.Add(-lifetime / 3)
}

// newCredentials makes a self-signed certificate that serves both ends of a connection between peers.
func newCredentials(host string, lifetime time.Duration) (map[string][]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "syncd attribution"}, DNSNames: []string{host},
		NotBefore: time.Now().Add(-clockSkew), NotAfter: time.Now().Add(lifetime),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	token := make([]byte, 24)
	_, _ = rand.Read(token) // It never fails.
	return map[string][]byte{
		corev1.TLSCertKey:       pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		corev1.TLSPrivateKeyKey: pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}),
		tokenKey:                fmt.Appendf(nil, "%x", token),
	}, nil
}

// ensureCredentials reads the Secret, and fills or renews it. Of racing replicas one wins, and the others get a conflict.
func (r *Recorder) ensureCredentials(ctx context.Context) (*credentials, error) {
	secrets := r.client.CoreV1().Secrets(r.config.Namespace)
	secret, err := secrets.Get(ctx, r.service, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: r.service}}
	} else if err != nil {
		return nil, err
	}
	current := parseCredentials(secret.Data, r.host())
	if current != nil && time.Now().Before(current.renewAt(r.config.lifetime)) {
		return current, nil
	}
	data, err := newCredentials(r.host(), r.config.lifetime)
	if err != nil {
		return nil, err
	}
	if current != nil {
		data[tokenKey], data[previousKey] = secret.Data[tokenKey], secret.Data[corev1.TLSCertKey]
	}
	secret.Data = data
	if secret.UID == "" {
		_, err = secrets.Create(ctx, secret, metav1.CreateOptions{FieldManager: object.FieldManager})
	} else {
		_, err = secrets.Update(ctx, secret, metav1.UpdateOptions{FieldManager: object.FieldManager})
	}
	if err != nil {
		return nil, err
	}
	return parseCredentials(data, r.host()), nil
}

func (c *credentials) withoutToken(text string) string {
	return strings.ReplaceAll(text, c.token, "(token)")
}
