package render_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/syncd-dev/syncd/internal/testenv"
	"github.com/syncd-dev/syncd/pkg/render"
)

func TestMain(m *testing.M) {
	render.ServeWorker()
	os.Exit(m.Run())
}

// shared lets the tests reuse workers.
var shared = render.New(render.Config{})

// files maps names to content. Content that starts with "-> " makes a link.
type files map[string]string

func (f files) with(more files) files {
	merged := maps.Clone(f)
	maps.Copy(merged, more)
	return merged
}

// A snapshot is a file system with digests, as a Git commit has. It counts the files that are opened.
type snapshot struct {
	fstest.MapFS
	digests map[string]string
	mu      sync.Mutex
	opened  []string
}

func (f files) snapshot() *snapshot {
	s := &snapshot{MapFS: fstest.MapFS{}, digests: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(f)) {
		s.MapFS[name] = &fstest.MapFile{Data: []byte(f[name])}
		if target, isLink := strings.CutPrefix(f[name], "-> "); isLink {
			s.MapFS[name] = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
		}
		s.digests[name] = fmt.Sprintf("%x", sha256.Sum256([]byte(f[name])))
		for folder := name; folder != "."; {
			folder = path.Dir(folder)
			s.digests[folder] = fmt.Sprintf("%x", sha256.Sum256([]byte(s.digests[folder]+name+s.digests[name])))
		}
	}
	return s
}

func (s *snapshot) Digest(name string) (string, error) { return s.digests[name], nil }

func (s *snapshot) Open(name string) (fs.File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opened = append(s.opened, name)
	return s.MapFS.Open(name)
}

func (f files) onDisk(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	check(t, os.CopyFS(dir, f.snapshot().MapFS))
	return dir
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func mustRender(t *testing.T, f files, opts render.Options) *render.Result {
	t.Helper()
	return rerender(t, f, opts, nil)
}

func rerender(t *testing.T, f files, opts render.Options, previous *render.Result) *render.Result {
	t.Helper()
	result, err := shared.Render(t.Context(), f.snapshot(), opts, previous)
	check(t, err)
	return result
}

// mustFail returns the error's text, which must hold each of wants.
func mustFail(t *testing.T, f files, opts render.Options, wants ...string) string {
	t.Helper()
	return mustFailIn(t, shared, f, opts, wants...)
}

func mustFailIn(t *testing.T, renderer *render.Renderer, f files, opts render.Options, wants ...string) string {
	t.Helper()
	result, err := renderer.Render(t.Context(), f.snapshot(), opts, nil)
	if err == nil {
		t.Fatalf("got %v, want an error with %q", names(result), wants)
	}
	t.Log(err)
	for _, want := range wants {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("the error lacks %q", want)
		}
	}
	return err.Error()
}

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n"
}

func secret(name string) string { return strings.Replace(configMap(name), "ConfigMap", "Secret", 1) }

func names(result *render.Result) (all []string) {
	for _, object := range result.Objects {
		all = append(all, object.Name)
	}
	return all
}

func origins(result *render.Result) map[string]string {
	all := map[string]string{}
	for _, object := range result.Objects {
		all[object.Kind+"/"+object.Name] = fmt.Sprintf("%s:%d", object.File, object.Line)
	}
	return all
}

func bodies(result *render.Result) (all []string) {
	for _, object := range result.Objects {
		all = append(all, string(object.JSON))
	}
	slices.Sort(all)
	return all
}

// data returns the data of a ConfigMap or, decoded, of a Secret.
func data(t *testing.T, result *render.Result, name string) map[string]string {
	t.Helper()
	i := slices.Index(names(result), name)
	if i < 0 {
		t.Fatalf("no %s in %v", name, names(result))
	}
	var object struct{ Data, StringData map[string]string }
	object.Data = map[string]string{}
	check(t, json.Unmarshal(result.Objects[i].JSON, &object))
	for key, value := range object.Data {
		if result.Objects[i].Kind == "Secret" {
			decoded, err := base64.StdEncoding.DecodeString(value)
			check(t, err)
			object.Data[key] = string(decoded)
		}
	}
	maps.Copy(object.Data, object.StringData)
	return object.Data
}

func toolPath(t *testing.T, name string) string {
	t.Helper()
	program, err := testenv.Tool(name)
	check(t, err)
	return program
}

// tool runs a real program in dir.
func tool(t *testing.T, dir, name string, args ...string) []byte {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), toolPath(t, name), args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "KUBECONFIG=" + os.DevNull}
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", name, args, err, &stderr)
	}
	return output
}

// asKubectlReads returns the sorted JSON of the objects in a stream, by kubectl's own decoder.
func asKubectlReads(t *testing.T, stream []byte) (all []string) {
	t.Helper()
	for decoder := utilyaml.NewYAMLOrJSONDecoder(bytes.NewReader(stream), 4096); ; {
		var raw json.RawMessage
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			slices.Sort(all)
			return all
		}
		check(t, err)
		if len(raw) > 0 && string(raw) != "null" {
			var object map[string]any
			check(t, utiljson.Unmarshal(raw, &object))
			encoded, err := json.Marshal(object)
			check(t, err)
			all = append(all, string(encoded))
		}
	}
}

// A cluster holds objects as JSON, by "Kind namespace/name".
type cluster struct {
	version string
	apis    []string
	objects map[string]string
	err     error
}

func newCluster(t *testing.T, objects ...string) *cluster {
	t.Helper()
	c := &cluster{version: "v1.34.3", apis: []string{"v1"}, objects: map[string]string{}}
	for _, object := range objects {
		var head struct {
			Kind     string
			Metadata struct{ Name string }
		}
		check(t, json.Unmarshal([]byte(object), &head))
		c.objects[head.Kind+" default/"+head.Metadata.Name] = object
	}
	return c
}

func (c *cluster) Capabilities(context.Context) (string, []string, error) {
	return c.version, c.apis, nil
}

func (c *cluster) Lookup(_ context.Context, _, kind, namespace, name string) (object map[string]any, err error) {
	text, found := c.objects[kind+" "+namespace+"/"+name]
	if !found {
		return nil, c.err
	}
	err = utiljson.Unmarshal([]byte(text), &object)
	return object, err
}

// A remote holds repositories by "url ref", and files by URL.
type remote struct {
	repos map[string]files
	files files
}

func (r remote) Git(_ context.Context, url, ref string) (fs.FS, error) {
	if repo, found := r.repos[url+" "+ref]; found {
		return repo.snapshot(), nil
	}
	return nil, fmt.Errorf("no repository %s at %q", url, ref)
}

func (r remote) File(_ context.Context, url string) ([]byte, error) {
	if content, found := r.files[url]; found {
		return []byte(content), nil
	}
	return nil, errors.New("status 404")
}
