package agent_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/syncd-dev/syncd/internal/agent"
	"github.com/syncd-dev/syncd/pkg/object"
)

// nameInShard returns a name for a Sync that one of two shards serves.
func (w *world) nameInShard(shard int) string {
	for i := 0; ; i++ {
		if name := fmt.Sprint("app", i); object.Bucket(w.agentNS+"/"+name)%2 == shard {
			return name
		}
	}
}

func TestShardsSplitTheWorkAndChangingTheirNumberLosesNothing(t *testing.T) {
	w := newWorld(t)
	shard := func(i int) func(*agent.Config) {
		return func(config *agent.Config) {
			config.Shards, config.Shard, config.LeaderElect, config.CacheDir = 2, i, true, t.TempDir()
		}
	}
	even, odd := w.nameInShard(0), w.nameInShard(1)
	w.commit(files{"even/a.yaml": configMap("name: a", "k: v"), "even/x.yaml": configMap("name: x", ""), "odd/b.yaml": configMap("name: b", "k: v")})
	w.declare(even, "source: {path: even}")
	w.declare(odd, "source: {path: odd}")
	since := w.requests()
	w.start(shard(0))
	w.applied(even)
	w.is("cm/b", "kind", "gone")
	w.start(shard(1))
	w.applied(odd)
	uids := w.uid("cm/a") + w.uid("cm/b") + w.uid("cm/x")

	w.commit(files{"odd/x.yaml": configMap("name: x", "moved: across")}, "even/x.yaml")
	w.poke(even)
	w.becomes("cm/x", "data.moved", `"across"`)
	w.applied(even)
	w.applied(odd)
	w.stop()
	w.start()
	w.patch("cm/b", "test", "{data: {k: hand}}")
	w.becomes("cm/b", "data.k", `"v"`)
	w.refresh(even)
	if deleted := since(deletions); len(deleted) > 0 || uids != w.uid("cm/a")+w.uid("cm/b")+w.uid("cm/x") {
		t.Errorf("objects were deleted: %v", deleted)
	}
}

func TestAStandbyPassesOnPushesAndTakesOver(t *testing.T) {
	w := newWorld(t)
	token := filepath.Join(t.TempDir(), "token")
	w.must(os.WriteFile(token, []byte("push-secret\n"), 0o600))
	w.commit(files{"canary.yaml": canaryFile})
	w.declare("app")
	w.start(func(config *agent.Config) { config.LeaderElect = true })
	w.applied("app")
	w.start(func(config *agent.Config) {
		config.LeaderElect, config.CacheDir, config.PushListen, config.PushTokenFile = true, t.TempDir(), "127.0.0.1:0", token
	})
	pushed := func(name string) {
		w.commit(files{name + ".yaml": configMap("name: "+name, "")})
		if status, body := w.call(http.MethodPost, w.address("--push-listen"), http.Header{"Authorization": {"Bearer push-secret"}}); status >= 300 {
			t.Fatalf("the push was answered with %d: %s", status, body)
		}
		w.applied("app")
	}
	pushed("first")
	w.running[0].cancel()
	w.noDrift()
	pushed("second")
}
