package agent_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncd-dev/syncd/internal/agent"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
)

func TestTheCommandLineSyncsDiffsAndHandsOnItsInventory(t *testing.T) {
	w := newWorld(t)
	w.commit(files{"c.yaml": configMap("name: c", "a: b"), "old.yaml": configMap("name: old", ""), "data.yaml": claim("name: data", ""),
		"s.yaml": manifest("v1", "Secret", "name: s", "stringData: {key: first-secret}")})
	sync := []string{"sync", w.repo.Dir, "--name", "app", "--default-namespace", "NS", "--cache-dir", w.cacheDir}
	diff := []string{"diff", w.repo.Dir, "--sync", "app", "--default-namespace", "NS"}
	w.contains("sync", w.mustSyncd(sync...), "ConfigMap NS/c created", "4 objects in sync, 4 changes")
	w.contains("sync", w.mustSyncd(sync...), "0 changes")
	if out := w.mustSyncd(diff...); out != "" {
		t.Errorf("diff prints %q", out)
	}

	w.commit(files{"c.yaml": configMap("name: c", "a: changed"), "s.yaml": manifest("v1", "Secret", "name: s", "stringData: {key: second-secret}")}, "data.yaml")
	out, status := w.syncd(diff...)
	w.contains("diff", out, "update ConfigMap NS/c", "+   changed", "data.key", "prune PersistentVolumeClaim NS/data", "after approval")
	if status != 1 || strings.Contains(out, "-secret") || strings.Contains(out, "c2Vjb25k") {
		t.Errorf("exit status %d:\n%s", status, out)
	}
	w.is("cm/c", "data.a", `"b"`)

	out, status = w.syncd(sync...)
	if w.exists("pvc/data"); status != 1 {
		t.Fatalf("exit status %d with a prune waiting:\n%s", status, out)
	}
	words := strings.Fields(out)
	w.mustSyncd(append(sync, "--approve", words[len(words)-1])...)
	w.goes("pvc/data")

	w.must(os.WriteFile(filepath.Join(w.repo.Dir, "typo.yaml"), []byte(service("prots: []")), 0o600))
	if out, status = w.syncd(sync...); status != 1 {
		t.Errorf("exit status %d for a refused object", status)
	}
	w.contains("sync", out, "typo.yaml:2", "spec.prots")

	w.commit(nil, "old.yaml", "typo.yaml")
	w.declare("app")
	w.start()
	w.goes("cm/old")
	if out, status = w.syncd(sync...); status != 2 || !strings.Contains(out, "exists") {
		t.Errorf("sync beside a Sync of the same name: exit status %d\n%s", status, out)
	}
}

func TestRunWithARepoCreatesItsSyncOrPointsItElsewhere(t *testing.T) {
	w := newWorld(t)
	w.commit(files{"a/c.yaml": configMap("name: a, namespace: NS", ""), "b/c.yaml": configMap("name: b, namespace: NS", "")})
	following := func(ref, path string) func(*agent.Config) {
		return func(config *agent.Config) {
			config.Bootstrap = &v1alpha1.Sync{
				ObjectMeta: metav1.ObjectMeta{Namespace: w.agentNS, Name: "app"},
				Spec:       v1alpha1.SyncSpec{Source: v1alpha1.Source{URL: w.repo.URL, Ref: ref, Path: path}},
			}
		}
	}
	w.start(following("", "a"))
	w.appears("cm/a")
	w.kubectl("wait", "-n", w.agentNS, "sync/app", "--for=condition=Ready", "--timeout=100s")

	w.stop()
	w.patch("sync/NS-syncd/app", "test", "{spec: {source: {semver: 1.x, interval: 1h}}}")
	w.start(following("main", "b"))
	w.appears("cm/b")
	w.is("sync/NS-syncd/app", "spec.source", fmt.Sprintf(`{"interval":"1h","path":"b","ref":"main","url":%q}`, w.repo.URL))
}
