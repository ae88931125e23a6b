package source

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"
)

const (
	// reverifyAfter bounds how long a key that has expired goes on being accepted.
	reverifyAfter = 10 * time.Minute
	pgpKeyStart   = "-----BEGIN PGP PUBLIC KEY BLOCK-----"
)

func (c *checkout) verify(signers map[string][]byte) error {
	var fields []string
	for _, name := range slices.Sorted(maps.Keys(signers)) {
		fields = append(fields, string(signers[name]))
	}
	key := digestOf(fields)
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.verified[key]) < reverifyAfter {
		return nil
	}
	keys, err := parseSigners(signers)
	if err != nil {
		return err
	}
	if err := keys.verify(splitSignature(c.raw)); err != nil {
		return err
	}
	c.verified[key] = time.Now()
	return nil
}

// splitSignature cuts the signature out of the commit's own bytes. Encoding a parsed
// commit again could drop a header that the signer never saw.
func splitSignature(commit []byte) (payload, signature []byte) {
	inHeaders, header := true, ""
	for line := range bytes.Lines(commit) {
		name, value, _ := bytes.Cut(line, []byte(" "))
		inHeaders = inHeaders && line[0] != '\n'
		if len(name) > 0 { // Otherwise the line continues the header before it.
			header = string(name)
		}
		switch {
		case inHeaders && header == "gpgsig":
			signature = append(signature, value...)
		case !inHeaders || header != "gpgsig-sha256":
			payload = append(payload, line...)
		}
	}
	return payload, signature
}

type keyring struct {
	pgp openpgp.EntityList
	ssh []ssh.PublicKey
}

func parseSigners(signers map[string][]byte) (keyring, error) {
	var keys keyring
	for _, name := range slices.Sorted(maps.Keys(signers)) {
		if !keys.add(signers[name]) {
			return keys, fmt.Errorf("the signer %q cannot be read; give it the output of `gpg --export --armor`, or SSH public keys, "+
				"one a line and with no options", name)
		}
	}
	if len(keys.pgp)+len(keys.ssh) == 0 {
		return keys, errors.New("a signature is required, but there are no signers; add a public key to their Secret")
	}
	return keys, nil
}

func (k *keyring) add(data []byte) bool {
	if blocks := strings.Split(string(data), pgpKeyStart); len(blocks) > 1 {
		for _, block := range blocks[1:] {
			entities, err := openpgp.ReadArmoredKeyRing(strings.NewReader(pgpKeyStart + block))
			if err != nil {
				return false
			}
			k.pgp = append(k.pgp, entities...)
		}
		return true
	}
	if entities, err := openpgp.ReadKeyRing(bytes.NewReader(data)); err == nil {
		k.pgp = append(k.pgp, entities...)
		return true
	}
	return k.addSSH(string(data))
}

// addSSH reads .pub files and allowed_signers. It refuses an option that it would not enforce.
func (k *keyring) addSSH(text string) bool {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		// The principals of an allowed_signers line are read as options.
		key, _, options, _, err := ssh.ParseAuthorizedKey([]byte(strings.Replace(line, ` namespaces="git" `, " ", 1)))
		if err != nil || slices.ContainsFunc(options, func(o string) bool { return o == "cert-authority" || strings.Contains(o, "=") }) {
			return false
		}
		k.ssh = append(k.ssh, key)
	}
	return true
}

func (k *keyring) verify(payload, signature []byte) error {
	switch {
	case len(signature) == 0:
		return errors.New("it is not signed; push a commit made with `git commit -S`")
	case bytes.HasPrefix(signature, []byte("-----BEGIN SSH SIGNATURE-----")):
		return k.verifySSH(payload, signature)
	case !bytes.HasPrefix(signature, []byte("-----BEGIN PGP ")):
		return errors.New("its signature is neither OpenPGP nor SSH; sign with one of those")
	}
	_, err := openpgp.CheckArmoredDetachedSignature(k.pgp, bytes.NewReader(payload), bytes.NewReader(signature), nil)
	if errors.Is(err, pgperrors.ErrUnknownIssuer) {
		return untrusted("an OpenPGP key")
	}
	return badSignature(err)
}

func (k *keyring) verifySSH(payload, armored []byte) error {
	signature, err := sshsig.Unarmor(armored)
	if err != nil {
		return badSignature(err)
	}
	for _, key := range k.ssh {
		if sameKey(key, signature.PublicKey) {
			return badSignature(sshsig.Verify(bytes.NewReader(payload), signature, key, signature.HashAlgorithm, "git"))
		}
	}
	return untrusted("the SSH key " + ssh.FingerprintSHA256(signature.PublicKey))
}

func untrusted(key string) error {
	return fmt.Errorf("it is signed by %s, which is not among the signers; add that key to them, or sign with one of theirs", key)
}

func badSignature(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("its signature is not valid: %s; push a commit signed with a current key", printable(err.Error()))
}
