package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"golang.org/x/term"

	"github.com/syncd-dev/syncd/internal/testenv"
)

// tour runs real commands and shows their output. It fails unless each promised effect happens.
func (s *stage) tour(ctx context.Context) error {
	for _, step := range []func(context.Context) error{s.showSync, s.showRepair, s.showPrune} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	say("That is all. `make playground` leaves this set-up running for you to try.")
	return nil
}

func (s *stage) showSync(ctx context.Context) error {
	say("1. The folder shop is synced. This cluster has no node, so its pods never start.")
	return s.show(ctx, "kubectl get deployments,services,configmaps -n shop")
}

func (s *stage) showRepair(ctx context.Context) error {
	say("2. Someone edits the cluster by hand, and syncd puts it back.")
	if err := s.show(ctx, "kubectl set image deployment/web web=nginx:debug -n shop"); err != nil {
		return err
	}
	if err := s.await(ctx, "Repaired", "get", "driftreports", "-n", "syncd-system", "-o", "jsonpath={.items[*].episodes[*].state}"); err != nil {
		return err
	}
	if err := s.show(ctx, "kubectl get deployment web -n shop -o custom-columns=NAME:.metadata.name,IMAGE:..image"); err != nil {
		return err
	}
	say("3. The report outlives the repair.")
	return s.show(ctx, "syncd drift", "syncd drift deployment/web")
}

func (s *stage) showPrune(ctx context.Context) error {
	say("4. A file is removed from Git, and its object is pruned.")
	for _, args := range [][]string{{"rm", "shop/sale.yaml"}, {"commit", "-qm", "end-the-sale"}} {
		echo("git " + strings.Join(args, " "))
		if _, err := s.repo.TryGit(args...); err != nil {
			return err
		}
	}
	if err := s.show(ctx, "syncd refresh shop"); err != nil {
		return err
	}
	if err := s.await(ctx, "configmap/settings\n", "get", "configmaps", "-n", "shop", "-o", "name"); err != nil {
		return err
	}
	return s.show(ctx, "kubectl get configmaps -n shop")
}

// show prints command lines and runs them, straight onto the terminal so that they keep their colours.
func (s *stage) show(ctx context.Context, lines ...string) error {
	for _, line := range lines {
		echo(line)
		words := strings.Fields(line)
		path, err := s.tool(words[0])
		if err != nil {
			return err
		}
		cmd := exec.CommandContext(ctx, path, words[1:]...)
		cmd.Env = append(os.Environ(), s.cluster.As("alice").Env()...)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("%s: %w", line, err)
		}
	}
	return nil
}

func (s *stage) tool(name string) (string, error) {
	if name == "syncd" {
		return s.syncd, nil
	}
	return testenv.Tool(name)
}

func say(text string) {
	if term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("NO_COLOR") == "" {
		text = "\x1b[1m" + text + "\x1b[0m"
	}
	fmt.Printf("\n%s\n", text)
}

func echo(line string) { fmt.Printf("\n$ %s\n", line) }
