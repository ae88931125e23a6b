package prune_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/syncd-dev/syncd/internal/testenv"
	"github.com/syncd-dev/syncd/pkg/object"
	"github.com/syncd-dev/syncd/pkg/prune"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTheStoredInventory(t *testing.T) {
	ctx := t.Context()
	secrets := kubernetes.NewForConfigOrDie(testenv.New(t, testenv.Options{}).Config).CoreV1().Secrets("kube-system")
	key := func(i int) object.Key {
		return object.Key{Kind: "ConfigMap", Namespace: "shop", Name: fmt.Sprint("c", i)}
	}
	load := func() *prune.Inventory { return must(prune.Load(ctx, secrets, "ns/app")) }
	save := func(inventory *prune.Inventory) { must(0, inventory.Save(ctx)) }
	stored := func() []corev1.Secret {
		return must(secrets.List(ctx, metav1.ListOptions{LabelSelector: "syncd.dev/inventory"})).Items
	}
	size := func() int { return len(load().Select(func(*prune.Entry) bool { return true })) }

	first := load()
	for i := range 1200 {
		first.Add(prune.Entry{Key: key(i)})
	}
	save(first)
	before, stale := stored(), load()
	if len(before) != 3 || size() != 1200 || stale.Hash([]byte("a")) != first.Hash([]byte("a")) || prune.NewInventory("ns/app").Hash([]byte("a")) == first.Hash([]byte("a")) {
		t.Fatalf("%d Secrets hold %d entries, or the hash key is not the inventory's own", len(before), size())
	}

	t.Log("a change rewrites its own chunk only")
	first.Add(prune.Entry{Key: key(1200)})
	save(first)
	for i, after := range stored() {
		if rewritten := after.ResourceVersion != before[i].ResourceVersion; rewritten != (i == 2) {
			t.Errorf("chunk %d: rewritten is %v", i, rewritten)
		}
	}

	t.Log("a stale writer loses no entry, and may not prune it unasked")
	stale.Add(prune.Entry{Key: key(1201)})
	save(stale)
	if entry, _ := load().Get(key(1200)); size() != 1202 || !entry.Recovered {
		t.Errorf("%d entries, with %+v", size(), entry)
	}

	t.Log("a damaged chunk costs only its own entries, and is written again")
	damaged := stored()[0]
	damaged.Data["inventory.json.gz"] = damaged.Data["inventory.json.gz"][:100]
	must(secrets.Update(ctx, &damaged, metav1.UpdateOptions{}))
	rest := load()
	rest.Add(prune.Entry{Key: key(0)})
	if save(rest); size() != 703 || rest.Hash([]byte("a")) != first.Hash([]byte("a")) {
		t.Errorf("%d entries", size())
	}

	t.Log("a newer format is refused, not overwritten")
	var newer bytes.Buffer
	zip := gzip.NewWriter(&newer)
	must(zip.Write([]byte(`{"version": 2, "entries": []}`)))
	must(0, zip.Close())
	damaged = stored()[0]
	damaged.Data["inventory.json.gz"] = newer.Bytes()
	must(secrets.Update(ctx, &damaged, metav1.UpdateOptions{}))
	if _, err := prune.Load(ctx, secrets, "ns/app"); err == nil || !strings.Contains(err.Error(), "newer syncd") {
		t.Errorf("got %v", err)
	}
}
