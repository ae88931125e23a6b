// Command demo shows syncd at work on a control plane and a Git repository of
// its own, and never reads the user's kubeconfig. With -playground it leaves
// them running instead. SYNCD names the binary to show.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	playground := flag.Bool("playground", false, "keep running until Ctrl-C instead of giving the tour")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if err := run(ctx, *playground); err != nil && ctx.Err() == nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, playground bool) error {
	s := &stage{}
	defer s.close()
	if err := s.open(ctx); err != nil {
		return err
	}
	if playground {
		return s.play(ctx)
	}
	return s.tour(ctx)
}
