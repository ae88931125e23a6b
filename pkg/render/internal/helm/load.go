package helm

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/syncd-dev/syncd/pkg/render/internal/job"
	"github.com/syncd-dev/syncd/pkg/render/internal/manifest"
)

// A Chart is loaded with all its dependencies.
type Chart struct {
	*job.Session
	root *chart.Chart
	file string // names the chart in messages
	// places says where files came from, by their first byte: Helm copies charts, but shares their content.
	places map[*byte]job.Place
}

// Load reads the chart in a folder.
func Load(s *job.Session, folder job.Place) (*Chart, error) {
	c := &Chart{Session: s, file: folder.Join("Chart.yaml").String(), places: map[*byte]job.Place{}}
	var err error
	c.root, err = c.loadFolder(folder, nil)
	return c, err
}

// Pull downloads the chart that a file asks for.
func Pull(s *job.Session, file, repo, name, version string) (*Chart, error) {
	c := &Chart{Session: s, file: file}
	var err error
	if c.root, err = c.pull(repo, name, version); err != nil {
		return nil, fmt.Errorf("%s: chart %s: %w", file, name, err)
	}
	return c, c.complete(c.root, nil)
}

func (c *Chart) pull(repo, name, version string) (*chart.Chart, error) {
	reply, err := c.Call(job.Chart, repo, name, version)
	if err != nil {
		return nil, err
	}
	return loader.LoadArchive(bytes.NewReader(reply.Data))
}

func (c *Chart) place(data []byte) (job.Place, bool) {
	if len(data) == 0 {
		return job.Place{}, false
	}
	place, known := c.places[&data[0]]
	return place, known
}

func (c *Chart) loadFolder(folder job.Place, above []job.Place) (*chart.Chart, error) {
	if slices.Contains(above, folder) {
		return nil, fmt.Errorf("%s: the chart depends on itself; remove the dependency", folder.Join("Chart.yaml"))
	}
	rules := ignore.Empty()
	data, err := c.Read(folder.Join(ignore.HelmIgnore))
	if err == nil {
		rules, err = ignore.Parse(bytes.NewReader(data))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", folder.Join(ignore.HelmIgnore), err)
	}
	rules.AddDefaults()
	files, err := c.readFolder(folder, "", rules, nil)
	if err != nil {
		return nil, err
	}
	loaded, err := loader.LoadFiles(files)
	if err != nil {
		return nil, cmp.Or(c.syntaxError(files), fmt.Errorf("%s: %w; correct the chart", folder.Join("Chart.yaml"), err))
	}
	return loaded, c.complete(loaded, append(above, folder))
}

// fileKind is all of a FileInfo that .helmignore rules look at.
type fileKind struct {
	fs.FileInfo
	isDir bool
}

func (k fileKind) IsDir() bool { return k.isDir }

func (c *Chart) readFolder(folder job.Place, prefix string, rules *ignore.Rules, above []job.Place) (files []*archive.BufferedFile, err error) {
	if slices.Contains(above, folder) {
		return nil, fmt.Errorf("%s: the symbolic link leads back to a folder that holds it; remove it", above[0].Join(prefix))
	}
	names, err := c.List(folder)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", folder, err)
	}
	for _, base := range names {
		name := path.Join(prefix, base)
		place, isDir, err := c.Stat(folder.Join(base))
		if base == ".git" || rules.Ignore(name, fileKind{isDir: isDir}) {
			continue
		}
		var data []byte
		if err == nil && !isDir {
			data, err = c.Read(place)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w, or list it in .helmignore", folder.Join(base), err)
		}
		if !isDir {
			files = append(files, c.newFile(name, data, place))
			continue
		}
		inner, err := c.readFolder(place, name, rules, append(above, folder))
		if err != nil {
			return nil, err
		}
		files = append(files, inner...)
	}
	return files, nil
}

// settingsFiles are parsed by Helm, so any encoding is right for them.
var settingsFiles = []string{"Chart.yaml", "Chart.lock", "values.yaml", "requirements.yaml", "requirements.lock"}

func (c *Chart) newFile(name string, data []byte, place job.Place) *archive.BufferedFile {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	// Line ends stay as they are in a template, whose text may go into a checksum.
	wideTemplate := strings.Contains("/"+name, "/templates/") && bytes.IndexByte(data, 0) >= 0
	if wideTemplate || slices.Contains(settingsFiles, path.Base(name)) {
		if text, err := manifest.Normalize(data); err == nil {
			data = text
		}
	}
	if len(data) > 0 {
		c.places[&data[0]] = place
	}
	return &archive.BufferedFile{Name: name, Data: data}
}

// syntaxError finds the file and the line that Helm's loader does not give.
func (c *Chart) syntaxError(files []*archive.BufferedFile) error {
	for _, file := range files {
		if place, known := c.place(file.Data); known && slices.Contains(settingsFiles, path.Base(file.Name)) {
			if err := manifest.Check(file.Data, c.Limits.Document); err != nil {
				return manifest.Locate(place.String(), err, "fix it")
			}
		}
	}
	return nil
}

// complete adds the dependencies that are declared but not vendored, which Helm's engine would skip.
func (c *Chart) complete(parent *chart.Chart, above []job.Place) error {
	for _, vendored := range parent.Dependencies() {
		if err := c.complete(vendored, above); err != nil {
			return err
		}
	}
	for _, dependency := range parent.Metadata.Dependencies {
		if c.isPresent(parent, dependency) {
			continue
		}
		loaded, err := c.loadDependency(parent, dependency, above)
		if err == nil && !satisfies(loaded, dependency) {
			err = fmt.Errorf("its repository gave %s %s; correct the name or the version", loaded.Name(), loaded.Metadata.Version)
		}
		if err != nil {
			return fmt.Errorf("%s: dependency %s: %w", c.declaration(parent, dependency), dependency.Name, err)
		}
		parent.AddDependency(loaded)
	}
	// The loader leaves them in random order.
	slices.SortStableFunc(parent.Dependencies(), func(a, b *chart.Chart) int { return cmp.Compare(a.Name(), b.Name()) })
	return nil
}

func satisfies(loaded *chart.Chart, dependency *chart.Dependency) bool {
	return loaded.Name() == dependency.Name && (dependency.Version == "" || chartutil.IsCompatibleRange(dependency.Version, loaded.Metadata.Version))
}

func (c *Chart) isPresent(parent *chart.Chart, dependency *chart.Dependency) bool {
	if slices.ContainsFunc(parent.Dependencies(), func(loaded *chart.Chart) bool { return satisfies(loaded, dependency) }) {
		return true
	}
	i := slices.IndexFunc(parent.Dependencies(), func(loaded *chart.Chart) bool {
		return loaded.Name() == dependency.Name && !slices.ContainsFunc(parent.Metadata.Dependencies, func(d *chart.Dependency) bool { return satisfies(loaded, d) })
	})
	if i >= 0 {
		c.Warn("%s: dependency %s %s is vendored at version %s, which is used as Helm uses it; run helm dependency update",
			c.declaration(parent, dependency), dependency.Name, dependency.Version, parent.Dependencies()[i].Metadata.Version)
	}
	return i >= 0
}

func (c *Chart) loadDependency(parent *chart.Chart, dependency *chart.Dependency, above []job.Place) (*chart.Chart, error) {
	place, inRepository := c.place(chartYAML(parent))
	relative, isLocal := strings.CutPrefix(dependency.Repository, "file://")
	if dependency.Repository == "" || isLocal && (!inRepository || path.IsAbs(relative)) {
		return nil, errors.New("it is not in charts/; put it there, or name its repository")
	}
	if isLocal {
		folder, _, err := c.Stat(place.Dir().Join(relative))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", dependency.Repository, err)
		}
		return c.loadFolder(folder, above)
	}
	version, err := lockedVersion(parent.Lock, dependency)
	if err != nil {
		return nil, err
	}
	loaded, err := c.pull(dependency.Repository, dependency.Name, version)
	if err != nil {
		return nil, err
	}
	if above = append(above, job.Place{Path: dependency.Repository + " " + dependency.Name}); slices.Contains(above[:len(above)-1], above[len(above)-1]) {
		return nil, errors.New("it depends on itself; use another version")
	}
	return loaded, c.complete(loaded, above)
}

func lockedVersion(lock *chart.Lock, dependency *chart.Dependency) (string, error) {
	if lock == nil {
		return dependency.Version, nil
	}
	for _, locked := range lock.Dependencies {
		if locked != nil && locked.Name == dependency.Name && (dependency.Version == "" || chartutil.IsCompatibleRange(dependency.Version, locked.Version)) {
			return locked.Version, nil
		}
	}
	return "", errors.New("the lock file has no version of it that fits; run helm dependency update")
}

func chartYAML(loaded *chart.Chart) []byte {
	for _, file := range loaded.Raw {
		if file.Name == "Chart.yaml" {
			return file.Data
		}
	}
	return nil
}

// declaration returns the file and the line that declare a dependency.
func (c *Chart) declaration(parent *chart.Chart, dependency *chart.Dependency) string {
	data := chartYAML(parent)
	if place, known := c.place(data); known {
		return fmt.Sprintf("%s:%d", place, manifest.LineOf(data, "name", dependency.Name, 0))
	}
	return c.file
}
