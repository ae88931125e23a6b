package source

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/syncd-dev/syncd/internal/testenv/gittest"
)

func TestE7_ChecksTheHostKeyWhicheverOneIsKnown(t *testing.T) {
	repo := gittest.New(t)
	head := repo.Commit(tree{"a": "1"})
	host, _ := startSSH(t, repo)
	c := newCache(t, Options{})
	knowing := func(lines string) Request {
		return Request{URL: host.URL(repo), Credentials: secret("identity", string(host.Identity), "known_hosts", lines)}
	}
	name, key := knownhosts.Normalize(host.Addr), " "+string(ssh.MarshalAuthorizedKey(host.Ed25519))
	_, stranger := newSSHKey(t, "")
	_, port, _ := net.SplitHostPort(host.Addr)

	for _, lines := range []string{
		name + key,
		string(host.KnownHosts(host.RSA)),
		"# a comment\r\n\r\n" + name + " " + stranger + knownhosts.HashHostname(name) + key,
		"other.example.com,[127.0.0.*]:" + port + key,
		run(t, "ssh-keyscan", "-p", port, "-t", "rsa", "127.0.0.1"),
	} {
		wantRevision(t, c, knowing(lines), head)
	}
	served := repo.Server.Counts()
	for _, lines := range []string{"", "127.0.0.1" + key, "*,!" + name + key} {
		wantFailure(t, c, knowing(lines), "is unknown", "SHA256:", "ssh-keyscan -p "+port)
	}
	wantFailure(t, c, knowing(name+" "+stranger), "has changed", ssh.FingerprintSHA256(host.Ed25519))
	wantFailure(t, c, knowing(name+key+"@revoked *"+key), "is revoked")
	wantFailure(t, c, knowing(name+key+"host ssh-rsa !!!"), "line 2 of the Secret's known_hosts")
	if repo.Server.Counts().Requests() != served.Requests() {
		t.Error("a host that failed the check was asked for refs")
	}
}

func TestTrustsAHostCertificateOnlyFromAKnownAuthorityAndForItsName(t *testing.T) {
	authority, authorityKey := newSSHKey(t, "")
	_, stranger := newSSHKey(t, "")
	file, _ := newSSHKey(t, "")
	run(t, "ssh-keygen", "-q", "-s", authority, "-I", "host", "-h", "-n", "git.example.com", file+".pub")
	cert, _, _, _, err := ssh.ParseAuthorizedKey(must(os.ReadFile(file + "-cert.pub")))
	check(err)
	verdict := func(host, lines string) error {
		addr := must(parseAddress("git@" + host + ":repo"))
		return must(parseKnownHosts(lines, addr)).check(addr.hostPort(), nil, cert)
	}
	trusted := "@cert-authority *.example.com " + authorityKey
	if err := verdict("git.example.com", trusted); err != nil {
		t.Error(err)
	}
	wantError(t, verdict("other.example.com", trusted), "is not valid")
	wantError(t, verdict("git.example.com", "@cert-authority * "+stranger), "is not valid")
	wantError(t, verdict("git.example.com", trusted+"@revoked * "+authorityKey), "is revoked")
}

func TestExplainsWhatIsWrongWithAnSSHIdentity(t *testing.T) {
	repo := gittest.New(t)
	host, req := startSSH(t, repo)
	c := newCache(t, Options{})
	file, public := newSSHKey(t, "passphrase")
	with := func(pairs ...string) Request {
		req.Credentials = secret(append(pairs, "known_hosts", string(host.KnownHosts(host.RSA)))...)
		return req
	}
	wantFailure(t, c, with(), "SSH needs a key")
	wantFailure(t, c, with("identity", public), "not the .pub")
	wantFailure(t, c, with("identity", string(must(os.ReadFile(file)))), "is encrypted")
	wantFailure(t, c, with("identity", string(must(os.ReadFile(file))), "password", "passphrase\n"), "refused the SSH key")
}

func TestANewCommitOverSSHTakesOneSession(t *testing.T) {
	repo := gittest.New(t)
	_, req := startSSH(t, repo)
	wantRevision(t, newCache(t, Options{}), req, repo.Commit(tree{"a": "1"}))
	if c := repo.Server.Counts(); c.Listings != 1 || c.Fetches != 1 {
		t.Errorf("counted %+v", c)
	}
}

// relay joins a client to a server, through pass in the direction of the client.
func relay(client net.Conn, addr string, pass func(to io.Writer, from io.Reader)) {
	server, err := net.Dial("tcp", addr)
	if err != nil {
		return
	}
	defer func() { _ = server.Close() }()
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	pass(client, server)
}

func passAll(to io.Writer, from io.Reader) { _, _ = io.Copy(to, from) }

// through moves a request for host to another address.
func through(addr string, host *gittest.SSH, req Request) Request {
	req.URL = strings.Replace(req.URL, host.Addr, addr, 1)
	req.Credentials = secret("identity", string(host.Identity), "known_hosts", knownhosts.Line([]string{addr}, host.Ed25519))
	return req
}

func TestE8_TimesOutOnAServerThatFallsSilent(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit(tree{"large": noise(1, 200<<10)})
	host, req := startSSH(t, repo)
	// Silence at once, in the SSH handshake or the listing, and in the middle of the pack.
	for _, after := range []int64{0, 100, 2000, 100 << 10} {
		t.Run(fmt.Sprint("after ", after, " bytes"), func(t *testing.T) {
			t.Parallel()
			silenced := func(addr string) string {
				return listen(t, func(conn net.Conn) {
					relay(conn, addr, func(to io.Writer, from io.Reader) {
						_, _ = io.CopyN(to, from, after)
						<-t.Context().Done()
					})
				})
			}
			c := newCache(t, Options{Timeout: 300 * time.Millisecond})
			web := silenced(strings.TrimPrefix(repo.Server.URL, "http://"))
			wantFailure(t, c, Request{URL: "http://" + web + "/repo.git"}, "timed out after 300ms", web)
			wantFailure(t, c, through(silenced(host.Addr), host, req), "timed out after 300ms")
		})
	}
}

func TestSSHPassesThroughASOCKSProxy(t *testing.T) {
	repo := gittest.New(t)
	head := repo.Commit(tree{"a": "1"})
	host, req := startSSH(t, repo)
	var asked atomic.Value
	socks := listen(t, func(conn net.Conn) {
		greeting, connect := make([]byte, 3), make([]byte, 10)
		_, _ = io.ReadFull(conn, greeting)
		_, _ = conn.Write([]byte{5, 0})
		_, _ = io.ReadFull(conn, connect)
		asked.Store(fmt.Sprint(net.IP(connect[4:8]), ":", binary.BigEndian.Uint16(connect[8:])))
		_, _ = conn.Write([]byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0})
		relay(conn, host.Addr, passAll)
	})
	c := newCache(t, Options{})
	req.Credentials["proxy"] = []byte("socks5://" + viaLocalhost(socks))
	if wantRevision(t, c, req, head); asked.Load() != host.Addr {
		t.Errorf("the proxy was asked for %v", asked.Load())
	}
	req.AllowHost = only("127.0.0.1")
	wantFailure(t, c, req, "the proxy", "not an allowed host")
	req.Credentials["proxy"] = []byte("http://" + socks)
	wantFailure(t, c, req, "only through a socks5:// proxy")
}
