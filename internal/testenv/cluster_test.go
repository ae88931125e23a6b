package testenv

import (
	"slices"
	"strings"
	"testing"
)

func TestCluster(t *testing.T) {
	c := New(t, Options{AuditUser: "alice", ControllerManager: true})
	alice := c.As("alice")

	t.Run("the audit log lists one user's writes and tells dry runs apart", func(t *testing.T) {
		alice.MustKubectl(t, "", "create", "configmap", "kept")
		alice.MustKubectl(t, "", "create", "configmap", "tried", "--dry-run=server")
		alice.MustKubectl(t, "", "delete", "configmap", "kept", "--dry-run=server")
		c.As("bob").MustKubectl(t, "", "create", "configmap", "other")
		if got, want := writes(t, c), []string{"create configmaps default/kept"}; !slices.Equal(got, want) {
			t.Errorf("writes = %q, want %q", got, want)
		}
	})

	t.Run("a service account has only the rights that it is given", func(t *testing.T) {
		account, err := c.ServiceAccount("default", "reader")
		if err != nil {
			t.Fatal(err)
		}
		_, err = account.Kubectl("", "get", "configmaps")
		if err == nil || !strings.Contains(err.Error(), `"system:serviceaccount:default:reader" cannot list`) {
			t.Errorf("error = %v, want a refusal that names the account", err)
		}
	})

	t.Run("data and the audit log outlive restarts", func(t *testing.T) {
		for _, restart := range []func() error{c.RestartEtcd, c.RestartAPIServer} {
			if err := restart(); err != nil {
				t.Fatal(err)
			}
		}
		alice.MustKubectl(t, "", "delete", "configmap", "kept")
		if got, want := writes(t, c), []string{"create configmaps default/kept", "delete configmaps default/kept"}; !slices.Equal(got, want) {
			t.Errorf("writes = %q, want %q", got, want)
		}
	})
}

func TestAMissingToolNamesTheRemedy(t *testing.T) {
	if _, err := Tool("no-such-tool"); err == nil || !strings.Contains(err.Error(), "make tools") {
		t.Errorf("error = %v, want one that names make tools", err)
	}
}

func writes(t *testing.T, c *Cluster) []string {
	t.Helper()
	requests, err := c.Requests()
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	for _, r := range requests {
		if r.IsWrite() {
			found = append(found, r.Verb+" "+r.Resource+" "+r.Namespace+"/"+r.Name)
		}
	}
	return found
}
