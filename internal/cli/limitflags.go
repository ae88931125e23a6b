package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/pflag"

	"github.com/syncd-dev/syncd/internal/load"
	"github.com/syncd-dev/syncd/pkg/render"
	"github.com/syncd-dev/syncd/pkg/source"
)

// limitFlags bound what is fetched and rendered.
type limitFlags struct {
	cacheDir string
	source   source.Options
	limits   render.Limits
}

func addLimitFlags(flags *pflag.FlagSet) *limitFlags {
	f := &limitFlags{source: source.Options{MaxRepoBytes: 1 << 30, Timeout: time.Minute}, limits: render.DefaultLimits()}
	flags.StringVar(&f.cacheDir, "cache-dir", "", "Where commits and charts are cached (default: syncd in the user's cache folder)")
	flags.Var(sizeFlag{&f.source.MaxRepoBytes}, "max-repo-size", "Limit on the files of one commit")
	flags.DurationVar(&f.source.Timeout, "git-timeout", f.source.Timeout, "Limit on each ref listing and fetch")
	flags.Var(sizeFlag{&f.limits.FileSize}, "max-file-size", "Limit on one file or chart archive")
	flags.IntVar(&f.limits.Objects, "max-objects", f.limits.Objects, "Limit on the objects of one render")
	flags.IntVar(&f.limits.Depth, "max-depth", f.limits.Depth, "Limit on the nesting of one document")
	flags.IntVar(&f.limits.AliasExpansion, "max-alias-expansion", f.limits.AliasExpansion, "Limit on the values that YAML aliases add to one file")
	flags.DurationVar(&f.limits.Timeout, "render-timeout", f.limits.Timeout, "Limit on the time of one build")
	flags.Var(sizeFlag{&f.limits.Memory}, "render-memory", "Limit on the memory of all renders together")
	return f
}

func (f *limitFlags) cache() string {
	base, err := os.UserCacheDir()
	if err != nil {
		base = os.TempDir()
	}
	return cmp.Or(f.cacheDir, filepath.Join(base, "syncd"))
}

func (f *limitFlags) renderLimits() render.Limits {
	limits := f.limits
	limits.TotalSize = f.source.MaxRepoBytes / 4
	return limits
}

// loader returns a Loader with no cluster. Only one that may fetch touches the Git cache.
func (f *limitFlags) loader(fetches bool) (*load.Loader, error) {
	loader := &load.Loader{AllowLocal: true, Renderer: render.New(render.Config{Limits: f.renderLimits(), CacheDir: f.cache()})}
	var err error
	if options := f.source; fetches {
		options.Dir = filepath.Join(f.cache(), "git")
		loader.Sources, err = source.NewCache(options)
	}
	return loader, err
}
