package cli

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/syncd-dev/syncd/internal/view"
)

// takesArguments is cobra.RangeArgs with the command's usage in its error.
func takesArguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least || slices.Contains(args, ""):
			return fmt.Errorf("an argument is missing; usage: %s", cmd.UseLine())
		case len(args) > most:
			return fmt.Errorf("unexpected argument %q; usage: %s", args[most], cmd.UseLine())
		}
		return nil
	}
}

// spanFlag is a positive duration that may start with days.
type spanFlag struct{ time.Duration }

var leadingDays = regexp.MustCompile(`^(\d{1,4})d(\d[\w.]*)?$`)

func (f *spanFlag) Type() string { return "duration" }

func (f *spanFlag) String() string {
	if f.Duration == 0 {
		return ""
	}
	return view.Span(f.Duration)
}

func (f *spanFlag) Set(text string) error {
	var days time.Duration
	if match := leadingDays.FindStringSubmatch(text); match != nil {
		days, _ = time.ParseDuration(match[1] + "h")
		text = "0s" + match[2]
	}
	rest, err := time.ParseDuration(text)
	if f.Duration = 24*days + rest; err != nil || f.Duration <= 0 {
		return errors.New("write a positive duration such as 30m, 2h or 7d")
	}
	return nil
}

// formatFlag is -o. Its first choice is the default.
type formatFlag struct {
	chosen  string
	choices []string
}

func addFormatFlag(cmd *cobra.Command, choices ...string) *formatFlag {
	f := &formatFlag{choices[0], choices}
	cmd.Flags().VarP(f, "output", "o", "Output `format`: "+strings.Join(choices, ", "))
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
	return f
}

func (f *formatFlag) Type() string   { return "string" }
func (f *formatFlag) String() string { return f.chosen }

func (f *formatFlag) Set(text string) error {
	if !slices.Contains(f.choices, text) {
		return errors.New("choose from " + strings.Join(f.choices, ", "))
	}
	f.chosen = text
	return nil
}

// isData reports whether the output is for a program.
func (f *formatFlag) isData() bool { return f.chosen == "json" || f.chosen == "yaml" }

func (f *formatFlag) encode(value any) (string, error) {
	if f.chosen == "yaml" {
		return view.YAML(value)
	}
	return view.JSON(value, "  ")
}

// sizeFlag is a number of bytes, written as a Kubernetes quantity.
type sizeFlag struct{ bytes *int64 }

func (f sizeFlag) Type() string { return "size" }

func (f sizeFlag) String() string { return resource.NewQuantity(*f.bytes, resource.BinarySI).String() }

func (f sizeFlag) Set(text string) error {
	size, err := resource.ParseQuantity(text)
	if err != nil || size.Value() <= 0 {
		return errors.New("write a size such as 512Mi or 2Gi")
	}
	*f.bytes = size.Value()
	return nil
}
