//go:build linux

package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/syncd-dev/syncd/test/internal/rig"
)

const secretSize = 1024

func (b *bench) unmanagedSecrets(ctx context.Context) (table, error) {
	t := table{title: fmt.Sprintf("%d unmanaged Secrets of %d bytes", b.secrets, secretSize), columns: []string{"syncd"}}
	secret := func(name, namespace string) string {
		return fmt.Sprintf(`{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": %q, "namespace": %q}, "stringData": {"key": %q}}`,
			name, namespace, strings.Repeat("x", secretSize))
	}
	others := make([]creation, b.secrets)
	for i := range others {
		others[i] = creation{"/api/v1/namespaces/" + namespace(i) + "/secrets", []byte(secret(fmt.Sprintf("other-%d", i), namespace(i)))}
	}
	// With a managed Secret, the agent has to watch the kind.
	managed := map[string]string{mainFolder + "/secret.json": secret("managed", namespace(0))}
	err := b.onSyncedStage(ctx, "secrets", newApps(mainFolder, b.apps), managed, func(ctx context.Context, d *syncd) error {
		var resident []float64
		restart := func() error { return d.restart(ctx) }
		for _, step := range []func() error{restart, func() error { return createAll(ctx, d.stage.admin, others) }, restart} {
			if err := inTurn(step, func() error { return rig.Sleep(ctx, b.rest) }); err != nil {
				return err
			}
			resident = append(resident, d.resident())
		}
		t.add("Resident memory after a restart without them", mebibytes, nil, resident[0])
		t.add("Added when they are created", mebibytes, atMost(10), resident[1]-resident[0])
		t.add("Added after a restart with them", mebibytes, atMost(10), resident[2]-resident[0])
		return nil
	})
	return t, err
}
