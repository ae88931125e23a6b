package testenv

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// startTimeout allows for many clusters starting at once on a small machine.
const startTimeout = 5 * time.Minute

var errPortTaken = errors.New("address already in use")

// process is one server of the control plane. It can be started again after a stop.
type process struct {
	name, dir string
	args      []string
	ready     func() error

	cmd    *exec.Cmd
	exited <-chan struct{}
}

func (p *process) start() error {
	path, err := Tool(p.name)
	if err != nil {
		return err
	}
	log, err := os.OpenFile(p.logPath(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	cmd := exec.Command(path, p.args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.dir, log, log
	exited, err := StartChild(cmd)
	if err != nil {
		return fmt.Errorf("start %s: %w", p.name, err)
	}
	p.cmd, p.exited = cmd, exited
	return p.awaitReady()
}

func (p *process) awaitReady() error {
	deadline := time.After(startTimeout)
	for {
		err := p.ready()
		if err == nil {
			return nil
		}
		select {
		case <-p.exited:
			log := p.logTail()
			if strings.Contains(log, errPortTaken.Error()) {
				return fmt.Errorf("%s: %w", p.name, errPortTaken)
			}
			return fmt.Errorf("%s stopped with %s; its log ends:\n%s", p.name, p.cmd.ProcessState, log)
		case <-deadline:
			return fmt.Errorf("%s is not ready after %s: %w; its log ends:\n%s", p.name, startTimeout, err, p.logTail())
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func (p *process) stop() {
	if p == nil || p.cmd == nil {
		return
	}
	_ = p.cmd.Process.Kill()
	<-p.exited
}

func (p *process) logPath() string { return filepath.Join(p.dir, p.name+".log") }

func (p *process) logTail() string {
	log, _ := os.ReadFile(p.logPath())
	return string(log[max(0, len(log)-4000):])
}

// StartChild starts cmd so that, on Linux, it dies with this process. The channel
// closes once cmd has exited and its ProcessState is set; do not call cmd.Wait.
func StartChild(cmd *exec.Cmd) (exited <-chan struct{}, err error) {
	started, done := make(chan error), make(chan struct{})
	go func() {
		defer close(done)
		// Linux ties the child to the thread that started it, which must so outlive it.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		dieWithParent(cmd)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait()
		}
	}()
	return done, <-started
}

// freePorts picks below the range that the kernel gives to outgoing connections,
// so that none of those takes a server's port while it restarts.
func freePorts(n int) ([]int, error) {
	var ports []int
	for range 1000 {
		port := 12000 + rand.IntN(20000)
		listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
		if err != nil {
			continue
		}
		defer func() { _ = listener.Close() }()
		if ports = append(ports, port); len(ports) == n {
			return ports, nil
		}
	}
	return nil, errors.New("found no free port on 127.0.0.1")
}
