package engine

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"reflect"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/syncd-dev/syncd/internal/wake"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
	"github.com/syncd-dev/syncd/pkg/apply"
	"github.com/syncd-dev/syncd/pkg/object"
	"github.com/syncd-dev/syncd/pkg/prune"
)

const (
	defaultTimeout    = 5 * time.Minute
	defaultMaxObjects = 10
	defaultMaxPercent = 50
)

// Settings are the parts of a Sync that can change under a running Engine.
type Settings struct {
	drift   driftSettings
	holds   map[object.Key]v1alpha1.Hold
	prune   bool
	limits  prune.Limits
	approve string
	timeout time.Duration
}

type driftSettings struct {
	repair, suspend bool
	added           v1alpha1.AddedPolicy
	rules           []ignoreRule
}

type ignoreRule struct {
	group, kind, namespace, name string
	apply.Ignore
}

// SettingsOf reads a Sync. Its settings are safe to use even with an error: a broken ignore rule ignores all of the
// objects that it chooses, and holds that cannot be read suspend the Sync.
func SettingsOf(sync *v1alpha1.Sync, now time.Time) (Settings, error) {
	spec := sync.Spec
	holds, holdsErr := sync.Holds(now)
	rules, rulesErr := parseRules(spec.Drift.Ignore)
	settings := Settings{
		drift: driftSettings{
			repair: cmp.Or(spec.Mode, v1alpha1.ModeRepair) == v1alpha1.ModeRepair, suspend: spec.Suspend || holdsErr != nil,
			added: cmp.Or(spec.Drift.Added, v1alpha1.AddedReport), rules: rules,
		},
		holds: map[object.Key]v1alpha1.Hold{},
		prune: ptr.Deref(spec.Prune.Enabled, true),
		limits: prune.Limits{
			Objects: int(ptr.Deref(spec.Prune.MaxObjects, defaultMaxObjects)), Percent: int(ptr.Deref(spec.Prune.MaxPercent, defaultMaxPercent)),
		},
		approve: sync.Annotations[v1alpha1.ApproveAnnotation],
		timeout: defaultTimeout,
	}
	if spec.Timeout != nil {
		settings.timeout = spec.Timeout.Duration
	}
	for _, hold := range holds {
		settings.holds[object.Key(hold.Object)] = hold
	}
	return settings, errors.Join(holdsErr, rulesErr)
}

func parseRules(specs []v1alpha1.IgnoreRule) ([]ignoreRule, error) {
	var rules []ignoreRule
	var problems []error
	for i, spec := range specs {
		rule := ignoreRule{spec.Group, spec.Kind, spec.Namespace, spec.Name, apply.Ignore{Managers: spec.Managers}}
		before := len(problems)
		for _, pattern := range append([]string{spec.Group, spec.Kind, spec.Namespace, spec.Name}, spec.Managers...) {
			if _, err := path.Match(pattern, ""); err != nil {
				problems = append(problems, fmt.Errorf("spec.drift.ignore[%d]: %q is not a glob pattern; close its bracket", i, pattern))
			}
		}
		for _, written := range spec.Paths {
			parsed, err := object.ParsePath(written)
			if err != nil {
				problems = append(problems, fmt.Errorf("spec.drift.ignore[%d]: %w", i, err))
			}
			rule.Paths = append(rule.Paths, parsed)
		}
		if len(problems) > before {
			rule.Ignore = apply.Ignore{Paths: []object.Path{{{Kind: object.AnyStep}}}}
		}
		rules = append(rules, rule)
	}
	return rules, errors.Join(problems...)
}

func (r ignoreRule) chooses(key object.Key) bool {
	matches := func(pattern, name string) bool {
		matched, err := path.Match(pattern, name)
		return pattern == "" || matched || err != nil
	}
	return matches(r.group, key.Group) && matches(r.kind, key.Kind) && matches(r.namespace, key.Namespace) && matches(r.name, key.Name)
}

func (s *Settings) hold(key object.Key) (v1alpha1.Hold, bool) {
	hold, held := s.holds[key]
	return hold, held && time.Now().Before(hold.Until.Time)
}

// Configure puts new settings in force at once, also for a rollout that is under way.
func (e *Engine) Configure(settings Settings) {
	old := e.settings.Swap(&settings)
	if reflect.DeepEqual(*old, settings) {
		return
	}
	all := !reflect.DeepEqual(old.drift, settings.drift)
	e.recheck(func(s *slot) bool { return all || old.holds[s.key] != settings.holds[s.key] })
	wake.Signal(e.wake)
}

var (
	replicasPath = object.Fields("spec", "replicas")
	suspendPath  = object.Fields("spec", "suspend")
	syncControls = []object.Path{
		object.Fields("metadata", "annotations", v1alpha1.RefreshAnnotation),
		object.Fields("metadata", "annotations", v1alpha1.ApproveAnnotation),
		object.Fields("metadata", "annotations", v1alpha1.HoldsAnnotation),
	}
)

// ignores returns the user's rules for an object, and those that go without saying.
func (e *Engine) ignores(t *target, live map[string]any) []apply.Ignore {
	var ignores []apply.Ignore
	for _, rule := range e.settings.Load().drift.rules {
		if rule.chooses(t.key) {
			ignores = append(ignores, rule.Ignore)
		}
	}
	if e.autoscaled(t) {
		ignores = append(ignores, apply.Ignore{Paths: []object.Path{replicasPath}})
	}
	if isSync(t.key) {
		controls := syncControls
		// Git's value of suspend counts only in the commit that changes it.
		previous, _ := object.Decode([]byte(text(live, "metadata", "annotations", object.LastAppliedAnnotation)))
		if e.config.Observe || (suspendPath.Get(previous) == true) == (suspendPath.Get(t.content()) == true) {
			controls = append(slices.Clip(controls), suspendPath)
		}
		ignores = append(ignores, apply.Ignore{Paths: controls})
	}
	return ignores
}
