package leader

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/syncd-dev/syncd/internal/testenv"
)

const childVariable = "LEADER_TEST_KUBECONFIG"

// runChild leads, and like a worker that ignores its context, writes as soon as its input ends.
func runChild(kubeconfig string) error {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	return Run(context.Background(), Config{REST: config, Namespace: "default", Name: "frozen", timing: brief},
		func(ctx context.Context, lease *Lease) error {
			ctx = context.WithoutCancel(ctx)
			client := fenced(config, lease)
			fmt.Println(write(ctx, client))
			_, _ = io.Copy(io.Discard, os.Stdin)
			fmt.Println(write(ctx, client))
			return nil
		})
}

func TestAFrozenLeaderStartsNoWriteWhenThawed(t *testing.T) {
	t.Parallel()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	child := exec.CommandContext(t.Context(), os.Args[0])
	child.Env = append(os.Environ(), childVariable+"="+cluster.Kubeconfig)
	input, err := child.StdinPipe()
	must(err)
	output, sink, err := os.Pipe()
	must(err)
	child.Stdout = sink
	_, err = testenv.StartChild(child)
	must(err)
	must(sink.Close())
	lines := bufio.NewScanner(output)
	if lines.Scan(); lines.Text() != "<nil>" {
		t.Fatalf("the leader's first write gave %q", lines.Text())
	}

	must(child.Process.Signal(syscall.SIGSTOP))
	await(t, "the takeover", start(t, Config{Name: "frozen", timing: brief}).elected)
	must(input.Close())
	must(child.Process.Signal(syscall.SIGCONT))
	for _, what := range []string{"the write", "Run"} {
		if lines.Scan(); !strings.Contains(lines.Text(), ErrLost.Error()) {
			t.Errorf("%s gave %q", what, lines.Text())
		}
	}
}
