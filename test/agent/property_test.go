package agent_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/yaml"

	"github.com/syncd-dev/syncd/pkg/object"
)

var (
	propertySeeds = flag.Uint64("seeds", 2, "how many seeds the property test runs")
	propertySteps = flag.Int("steps", 15, "steps for each seed of the property test")
)

// cell is a field that Git and others may write. In its value, # stands for a random number.
type cell struct{ kind, path, value, fallback string }

var cells = []cell{
	{"cm", "data.a", "v#", ""}, {"cm", "data.b", "v#", ""}, {"cm", `data["c.conf"]`, "v#", ""},
	{"cm", "metadata.labels.a", "v#", ""}, {"cm", "metadata.labels.b", "v#", ""}, {"cm", "metadata.annotations.a", "v#", ""},
	{"deploy", "spec.template.spec.priority", "#", ""}, {"deploy", "spec.revisionHistoryLimit", "2#", "10"},
	{"deploy", "spec.template.metadata.annotations.a", "v#", ""}, {"deploy", "spec.template.metadata.annotations.b", "v#", ""},
	{"deploy", "spec.template.spec.nodeSelector.a", "v#", ""}, {"deploy", "spec.template.spec.tolerations", "[{key: k#, operator: Exists}]", ""},
	{"deploy", "spec.template.spec.volumes[name=a]", "{name: a, emptyDir: {sizeLimit: #Mi}}", ""},
	{"deploy", container + ".args", "[a, v#]", ""},
	{"deploy", container + ".env[name=A]", "{name: A, value: v#}", ""}, {"deploy", container + ".env[name=B]", "{name: B, value: v#}", ""},
	{"deploy", container + ".env[name=C]", "{name: C, value: v#}", ""},
	{"deploy", container + ".resources.limits.cpu", "#m", ""}, {"deploy", container + ".resources.limits.memory", "#Mi", ""},
	{"deploy", container + ".ports[containerPort=53,protocol=TCP]", "{containerPort: 53, protocol: TCP, name: t#}", ""},
	{"deploy", container + ".ports[containerPort=53,protocol=UDP]", "{containerPort: 53, protocol: UDP, name: u#}", ""},
	{"svc", "spec.ports[port=81]", "{name: a, port: 81, protocol: TCP, targetPort: #}", ""},
	{"svc", "spec.ports[port=82]", "{name: b, port: 82, protocol: TCP, targetPort: #}", ""},
	{"svc", "spec.selector.a", "v#", ""}, {"svc", "spec.selector.b", "v#", ""},
	{"widget", "spec.a", "#", ""}, {"widget", "spec.nested.a", "v#", ""}, {"widget", "spec.nested.b", "v#", ""}, {"widget", "spec.list", "[{a: #}, {b: x}]", ""},
}

var blanks = map[string]string{
	"cm": manifest("v1", "ConfigMap", "name: web", ""), "deploy": deployment("replicas: 0, paused: true", "", ""),
	"svc": service("ports: [{name: main, port: 80}]"), "widget": widget("name: web", "fixed: true"),
}

var kindsInOrder = []string{"cm", "deploy", "svc", "widget"}

// model knows what each cell must hold, and keeps a twin of each object in another namespace for kubectl.
type model struct {
	*world
	random       *rand.Rand
	git, foreign map[cell]any
	compared     int
}

func (m *model) parse(text string) any {
	data, err := yaml.YAMLToJSON([]byte("value: " + m.fill(text)))
	m.must(err)
	content, err := object.Decode(data)
	m.must(err)
	return content["value"]
}

func (m *model) pathOf(c cell) object.Path {
	path, err := object.ParsePath(c.path)
	m.must(err)
	return path
}

func (m *model) pick() (cell, any) {
	c := cells[m.random.IntN(len(cells))]
	return c, m.parse(strings.ReplaceAll(c.value, "#", fmt.Sprint(1+m.random.IntN(900))))
}

func (m *model) manifests() string {
	var all strings.Builder
	for _, kind := range kindsInOrder {
		data, err := yaml.YAMLToJSON([]byte(m.fill(blanks[kind])))
		m.must(err)
		content, err := object.Decode(data)
		m.must(err)
		for _, c := range cells {
			if c.kind == kind {
				content = m.pathOf(c).With(content, m.git[c])
			}
		}
		data, err = json.Marshal(content)
		m.must(err)
		fmt.Fprintf(&all, "---\n%s\n", data)
	}
	return all.String()
}

func (m *model) edit(namespace string, c cell, value any) {
	resource, name := m.resource(c.kind + "/" + namespace + "/web")
	m.must(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		live, err := resource.Get(m.Context(), name, metav1.GetOptions{})
		if err == nil {
			_, err = resource.Update(m.Context(), &unstructured.Unstructured{Object: m.pathOf(c).With(live.Object, value)}, metav1.UpdateOptions{FieldManager: "operator"})
		}
		return err
	}))
}

// wrong lists the cells of an object that hold neither Git's value, nor the foreign one, nor nothing.
func (m *model) wrong(live *unstructured.Unstructured, kind string) (problems []string) {
	for _, c := range cells {
		want := m.parse(c.fallback)
		for _, written := range []any{m.foreign[c], m.git[c]} {
			if written != nil {
				want = written
			}
		}
		if got := m.pathOf(c).Get(live.Object); c.kind == kind && !reflect.DeepEqual(got, want) {
			problems = append(problems, fmt.Sprintf("%s %s is %v, want %v", kind, c.path, got, want))
		}
	}
	return problems
}

func (m *model) step() {
	for range 1 + m.random.IntN(3) {
		c, value := m.pick()
		if m.git[c] != nil && m.random.IntN(3) == 0 {
			value = nil
		}
		if m.git[c] == nil {
			m.foreign[c] = value
		}
		m.Logf("others set %s %s to %v", c.kind, c.path, value)
		m.edit("NS", c, value)
		m.edit("NS-twin", c, value)
	}
	m.check()
	next := map[cell]any{}
	for range 1 + m.random.IntN(8) {
		c, value := m.pick()
		if next[c] = value; m.git[c] != nil && m.random.IntN(3) > 0 {
			next[c] = nil
		}
	}
	for c, value := range next {
		m.Logf("Git sets %s %s to %v", c.kind, c.path, value)
		m.git[c] = value
		delete(m.foreign, c)
	}
	m.push(files{"all.yaml": m.manifests()})
	m.check()
	m.compareWithKubectl()

	since := m.requests()
	m.restart()
	if requests := since(m.toObjects); len(requests) > 0 {
		m.Fatalf("another pass made requests: %v", requests)
	}
}

func (m *model) check() {
	m.Helper()
	m.eventually("the objects are as the model says", func() error {
		for _, kind := range kindsInOrder {
			if problems := m.wrong(m.find(kind+"/web"), kind); len(problems) > 0 {
				return fmt.Errorf("%s", strings.Join(problems, "\n"))
			}
		}
		return nil
	})
}

// compareWithKubectl compares whole objects where kubectl is right, and otherwise sets its twin right.
func (m *model) compareWithKubectl() {
	for _, kind := range kindsInOrder {
		ours, ref := m.find(kind+"/web"), kind+"/NS-twin/web"
		manifest := strings.Split(m.manifests(), "---\n")[1+slices.Index(kindsInOrder, kind)]
		_, err := cluster.Kubectl(manifest, "-n", m.ns+"-twin", "apply", "--validate=false", "-f", "-")
		if twin := m.find(ref); err == nil && len(m.wrong(twin, kind)) == 0 {
			m.compared++
			if got, want := essence(ours), essence(twin); got != want {
				m.Fatalf("syncd made\n%s\nand kubectl\n%s", got, want)
			}
			continue
		}
		m.delete(ref)
		lastApplied := strings.ReplaceAll(ours.GetAnnotations()[object.LastAppliedAnnotation], `"namespace":"`+m.ns, `"namespace":"`+m.ns+"-twin")
		copied := &unstructured.Unstructured{Object: withoutMarks(ours)}
		copied.Object = object.Fields("metadata", "annotations", object.LastAppliedAnnotation).With(copied.Object, lastApplied)
		resource, _ := m.resource(ref)
		_, err = resource.Create(m.Context(), copied, metav1.CreateOptions{})
		m.must(err)
	}
}

func withoutMarks(live *unstructured.Unstructured) map[string]any {
	content := live.Object
	for _, path := range []object.Path{object.Fields("status"), object.Fields("spec", "clusterIP"), object.Fields("spec", "clusterIPs")} {
		content = path.With(content, nil)
	}
	content = object.Fields("metadata").With(content, map[string]any{"name": live.GetName()})
	for _, path := range []object.Path{object.Fields("metadata", "labels", "a"), object.Fields("metadata", "labels", "b"), object.Fields("metadata", "annotations", "a")} {
		content = path.With(content, path.Get(live.Object))
	}
	return content
}

// essence sorts the lists that merge. Where a foreign item stands among the declared ones is kubectl's own affair.
func essence(live *unstructured.Unstructured) string {
	content := withoutMarks(live)
	for _, list := range []string{"spec.ports", container + ".env", container + ".ports"} {
		path, _ := object.ParsePath(list)
		if items, ok := path.Get(content).([]any); ok {
			content = path.With(content, slices.SortedFunc(slices.Values(items), func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) }))
		}
	}
	data, _ := json.Marshal(content)
	return string(data)
}

func TestRandomCommitsAndForeignEdits(t *testing.T) {
	for seed := range *propertySeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := &model{world: newWorld(t), random: rand.New(rand.NewPCG(seed, 0)), git: map[cell]any{}, foreign: map[cell]any{}}
			m.must(m.admin.CreateNamespace(t.Context(), m.ns+"-twin"))
			m.run(files{"crd.yaml": widgetCRD(""), "all.yaml": m.manifests()})
			m.kubectlWith(m.manifests(), "apply", "-n", "NS-twin", "-f", "-")
			for range *propertySteps {
				m.step()
			}
			if all := *propertySteps * len(kindsInOrder); m.compared < all/2 {
				t.Errorf("only %d of %d results could be compared with kubectl's", m.compared, all)
			}
		})
	}
}
