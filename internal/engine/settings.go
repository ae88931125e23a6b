package engine

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"time"

	"k8s.io/utils/ptr"

	"github.com/syncd-dev/syncd/internal/wake"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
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
	errHeld      = errors.New("it is held")
	errSuspended = errors.New("the Sync is suspended")
)

// paused says why an object must not be written or deleted now.
func (e *Engine) paused(key object.Key) error {
	settings := e.settings.Load()
	if settings.drift.suspend {
		return errSuspended
	}
	if hold, held := settings.hold(key); held {
		return fmt.Errorf("%w until %s (%s); `syncd release` ends that", errHeld, hold.Until.UTC().Format(time.RFC3339), hold.Reason)
	}
	return nil
}
