package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/syncd-dev/syncd/internal/load"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
	"github.com/syncd-dev/syncd/pkg/render"
	"github.com/syncd-dev/syncd/pkg/source"
)

// applyingCommands are the commands that render or apply manifests.
func applyingCommands(c *connection) []*cobra.Command {
	return []*cobra.Command{renderCommand(), diffCommand(c), syncCommand(c), runCommand(c), installCRDsCommand(c)}
}

// sizeFlag is a number of bytes, written as a Kubernetes quantity.
type sizeFlag struct{ bytes *int64 }

func (f sizeFlag) Type() string   { return "size" }
func (f sizeFlag) String() string { return resource.NewQuantity(*f.bytes, resource.BinarySI).String() }

func (f sizeFlag) Set(text string) error {
	size, err := resource.ParseQuantity(text)
	if err != nil || size.Value() <= 0 {
		return errors.New("write a size such as 512Mi or 2Gi")
	}
	*f.bytes = size.Value()
	return nil
}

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
	loader := &load.Loader{AllowLocal: true, Renderer: render.New(render.Config{Limits: f.renderLimits(), CacheDir: filepath.Join(f.cache(), "charts")})}
	var err error
	if options := f.source; fetches {
		options.Dir = filepath.Join(f.cache(), "git")
		loader.Sources, err = source.NewCache(options)
	}
	return loader, err
}

// specFlags stand in for a Sync's spec on the command line.
type specFlags struct {
	*limitFlags
	given v1alpha1.SyncSpec
	root  string
}

func addSpecFlags(flags *pflag.FlagSet) *specFlags {
	f := &specFlags{limitFlags: addLimitFlags(flags)}
	spec := &f.given
	flags.StringVar(&spec.Source.Path, "path", "", "Folder to render, below the folder or in the repository")
	flags.StringVar(&f.root, "root", "", "Folder outside which nothing is read (default: the Git work tree, or else the working directory if it holds DIR)")
	flags.StringVar(&spec.DefaultNamespace, "default-namespace", "", `Namespace for objects that name none (default "default")`)
	flags.StringArrayVar(&spec.Render.Exclude, "exclude", nil, "Glob `pattern` of files that are no manifests; repeatable")
	flags.StringSliceVar(&spec.Render.AllowedHosts, "allowed-hosts", nil, "Glob `patterns` of the hosts from which Kustomize may read")
	flags.StringVar(&spec.Render.Helm.ReleaseName, "release-name", "", "Helm release name (default: the Sync's name, or else the chart's)")
	flags.StringArrayVarP(&spec.Render.Helm.ValuesFiles, "values", "f", nil, "Helm values `file`, relative to the chart; repeatable")
	return f
}

// over puts the flags that were given on top of a spec.
func (f *specFlags) over(spec *v1alpha1.SyncSpec) {
	given := f.given
	spec.DefaultNamespace = cmp.Or(given.DefaultNamespace, spec.DefaultNamespace)
	spec.Source.Path = cmp.Or(given.Source.Path, spec.Source.Path)
	spec.Render.Helm.ReleaseName = cmp.Or(given.Render.Helm.ReleaseName, spec.Render.Helm.ReleaseName)
	spec.Render.Exclude = append(spec.Render.Exclude, given.Render.Exclude...)
	spec.Render.AllowedHosts = append(spec.Render.AllowedHosts, given.Render.AllowedHosts...)
	spec.Render.Helm.ValuesFiles = append(spec.Render.Helm.ValuesFiles, given.Render.Helm.ValuesFiles...)
}

// open returns the files around a local folder, and the path in them of what is to be rendered.
func (f *specFlags) open(dir, below string) (fs.FS, string, error) {
	target, err := realPath(dir)
	if err != nil {
		return nil, "", err
	}
	root := rootAround(target)
	if f.root != "" {
		if root, err = realPath(f.root); err != nil {
			return nil, "", err
		}
	}
	path, err := filepath.Rel(root, filepath.Join(target, filepath.FromSlash(below)))
	if err != nil || !filepath.IsLocal(path) {
		return nil, "", fmt.Errorf("%s is outside %s; name a folder that holds it with --root", filepath.Join(dir, below), root)
	}
	confined, err := os.OpenRoot(root)
	if err != nil {
		return nil, "", err
	}
	return confined.FS(), filepath.ToSlash(path), nil
}

func realPath(name string) (string, error) {
	path, err := filepath.Abs(name)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("there is no folder %s; check the path", name)
	}
	return path, err
}

// rootAround gives an overlay its bases, and files the names that they have in the repository.
func rootAround(target string) string {
	if info, err := os.Stat(target); err == nil && !info.IsDir() {
		target = filepath.Dir(target)
	}
	for dir := target; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	if here, err := realPath("."); err == nil && strings.HasPrefix(target, here+string(filepath.Separator)) {
		return here
	}
	return target
}

func checkSyncName(name string) error {
	if name == "" {
		return errors.New("name the Sync with --name: it owns the objects, and the next run prunes by it")
	}
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return fmt.Errorf("--name %q: use lower-case letters, digits and dashes", name)
	}
	return nil
}

func printRemarks(notes *screen, result *render.Result) {
	for _, warning := range result.Warnings {
		notes.line("warning: %s", warning)
	}
	for _, skipped := range result.Skipped {
		notes.line("skipped: %s", skipped)
	}
}
