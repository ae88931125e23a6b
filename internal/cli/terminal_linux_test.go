package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/syncd-dev/syncd/internal/timeline/timelinetest"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
)

// openTerminal returns the two ends of a pseudo-terminal with 120 columns.
func openTerminal(t *testing.T) (user, program *os.File) {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	user, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(err)
	must(unix.IoctlSetPointerInt(int(user.Fd()), unix.TIOCSPTLCK, 0))
	must(unix.IoctlSetWinsize(int(user.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Row: 40, Col: 120}))
	number, err := unix.IoctlGetInt(int(user.Fd()), unix.TIOCGPTN)
	must(err)
	program, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(err)
	t.Cleanup(func() { _, _ = program.Close(), user.Close() })
	return user, program
}

func TestApproveAsksAndReleasesOnlyTheSetThatItShowed(t *testing.T) {
	f := newFixture(t)
	f.Sync(shopSync, waitingPrunes(2))
	user, program := openTerminal(t)
	f.in = program
	answer := func(text string, meanwhile ...func(*v1alpha1.Sync)) *invocation {
		run := f.start("approve shop")
		run.soonSays("[y/N]")
		f.Sync(shopSync, meanwhile...)
		if _, err := user.WriteString(text); err != nil {
			t.Fatal(err)
		}
		return run
	}
	for _, refusal := range []string{"n\n", "\n", "\x04"} {
		answer(refusal).ends(2).says("nothing was approved")
	}
	answer("y\n", waitingPrunes(3)).ends(2).says("changed meanwhile")
	f.expectApproval("")
	answer("y\n").ends(0).says("shop/c2")
	f.expectApproval("set-of-3")
}

func TestOnATerminalAThousandEpisodesFitTheScreenWithTheOpenOneOnTop(t *testing.T) {
	f := newFixture(t)
	f.storeTypicalDrift()
	var many []v1alpha1.Episode
	for i := range 998 {
		many = append(many, timelinetest.Episode(v1alpha1.StateRepaired, time.Duration(i)*time.Second, timelinetest.Image, timelinetest.Image))
	}
	f.Report(shopSync, timelinetest.Web, many...)
	show := func(noColour string) string {
		t.Setenv("TERM", "xterm")
		t.Setenv("NO_COLOR", noColour)
		user, program := openTerminal(t)
		go func() {
			Main(t.Context(), []string{"drift"}, nil, program, program)
			_ = program.Close()
		}()
		text, _ := io.ReadAll(user) // it ends in an error when the other side closes
		return string(text)
	}
	plain, coloured := show("1"), show("")
	lines := strings.Split(plain, "\r\n")
	if len(lines) > 30 || !strings.Contains(lines[1], "settings") || !strings.Contains(plain, "20 of 1000") || strings.Contains(plain, "\x1b") {
		t.Errorf("the screen is:\n%s", plain)
	}
	for _, line := range lines {
		if utf8.RuneCountInString(line) > 120 {
			t.Errorf("too wide: %s", line)
		}
	}
	if !strings.Contains(coloured, "\x1b[31mOpen") {
		t.Errorf("no colour in:\n%q", coloured)
	}
	if rows := strings.Count(f.run(0, "drift").all(), " ago "); rows != 1000 {
		t.Errorf("a pipe gets %d rows", rows)
	}
}
