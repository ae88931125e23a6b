package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const instructions = `
In another terminal:

  . .playground/env                                          # points kubectl and syncd at this cluster
  kubectl scale deployment/web --replicas=9 -n shop
  syncd drift
  syncd ui

To change Git, edit .playground/repo/shop and commit there; it is polled every 2 s.
The agent's log is .playground/syncd.log. There is no node, so pods never start and Deployments are never healthy.

Ctrl-C ends the playground and deletes its cluster and repository.
`

// play links the running set-up into .playground and waits for Ctrl-C.
func (s *stage) play(ctx context.Context) error {
	if _, err := s.cluster.Kubectl("", "patch", "sync", "shop", "-n", "syncd-system", "--type=merge", "-p", `{"spec":{"source":{"interval":"2s"}}}`); err != nil {
		return err
	}
	kubectl, err := s.tool("kubectl")
	if err != nil {
		return err
	}
	dir := filepath.Join(s.root, ".playground")
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(filepath.Join(dir, "bin"), 0o700)); err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	links := map[string]string{"repo": s.repo.Dir, "syncd.log": s.agentLog(), "bin/kubectl": kubectl, "bin/syncd": s.syncd}
	for name, target := range links {
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	env := fmt.Sprintf("export PATH=%s:\"$PATH\"\n", shellQuote(filepath.Join(dir, "bin")))
	for _, variable := range s.cluster.As("alice").Env() {
		env += "export " + shellQuote(variable) + "\n"
	}
	if err := os.WriteFile(filepath.Join(dir, "env"), []byte(env), 0o600); err != nil {
		return err
	}

	say("The playground is running.")
	fmt.Print(instructions)
	select {
	case <-ctx.Done():
		return nil
	case <-s.agentExited:
		log, _ := os.ReadFile(s.agentLog())
		return fmt.Errorf("the agent stopped; its log:\n%s", log)
	}
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
