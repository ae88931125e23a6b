//go:build linux

package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

const (
	namespace = "chaos"
	// The hook, the Jobs and the claim belong to mainSync. Apps move between the two.
	mainSync, otherSync = "main", "other"
	minApps, maxApps    = 16, 24

	hookName, claimName, flapperName = "migrate", "data", "flapper"
	// runLabel is on the pods of Jobs. Two Jobs with one value are the same work done twice.
	runLabel = "run"
)

// ref names an object of the workload.
type ref struct{ resource, name string }

func (r ref) String() string { return r.resource + "/" + r.name }

type app struct {
	id, version int
	sync        string
	extra       bool
}

func (a app) name() string { return fmt.Sprintf("app-%d", a.id) }
func (a app) file() string { return a.sync + "/" + a.name() + ".yaml" }

func (a app) objects() []ref {
	return []ref{{"deployments", a.name()}, {"configmaps", a.name()}, {"secrets", a.name()}, a.login()}
}

// model is what Git declares. No name is used twice, the flapper's aside, so a deletion is wrong unless its object has
// left Git for good, whichever commit the agent has reached.
type model struct {
	apps           []app
	lastID, task   int
	claim, flapper bool
	// release is in the hook and rises with every change of the objects, so each run of the hook has its own.
	release int
	notes   int
	broken  string // a file that does not parse
}

func newModel() *model {
	m := &model{claim: true, task: 1, release: 1}
	for range (minApps + maxApps) / 2 {
		m.addApp()
	}
	return m
}

func (m *model) addApp() {
	m.lastID++
	m.apps = append(m.apps, app{id: m.lastID, version: 1, sync: []string{otherSync, mainSync, mainSync}[m.lastID%3]})
}

func (m *model) taskName() string { return fmt.Sprintf("task-%d", m.task) }
func (m *model) hookRun() string  { return fmt.Sprintf("%s-%d", hookName, m.release) }

// change mends a broken file and makes one random change. It returns what left Git for good.
func (m *model) change(random *rand.Rand) (what string, retired []ref) {
	m.broken = ""
	i := random.IntN(len(m.apps))
	switch random.IntN(12) {
	case 0:
		m.broken = m.apps[i].file()
		return "break " + m.broken, nil
	case 1:
		m.notes++
		return "change no object", nil
	}
	m.release++
	return m.changeObjects(random, i)
}

func (m *model) changeObjects(random *rand.Rand, i int) (what string, retired []ref) {
	a := &m.apps[i]
	switch n := random.IntN(10); {
	case n < 2 && len(m.apps) < maxApps:
		m.addApp()
		return fmt.Sprintf("add app-%d", m.lastID), nil
	case n < 4 && len(m.apps) > minApps:
		what, retired = "remove "+a.name(), a.objects()
		m.apps = slices.Delete(m.apps, i, i+1)
		return what, retired
	case n == 4:
		a.sync = map[string]string{mainSync: otherSync, otherSync: mainSync}[a.sync]
		return "move " + a.name() + " to " + a.sync, nil
	case n == 5:
		retired = []ref{{"jobs", m.taskName()}}
		m.task++
		return "replace the Job with " + m.taskName(), retired
	case n == 6:
		m.flapper = !m.flapper
		return fmt.Sprintf("declare the flapper: %t", m.flapper), nil
	}
	a.version, a.extra = a.version+1, !a.extra
	return fmt.Sprintf("raise %s to version %d", a.name(), a.version), nil
}

// files is the whole tree.
func (m *model) files() map[string]string {
	files := m.plainManifests()
	maps.Copy(files, m.chart())
	files["notes.txt"] = fmt.Sprint(m.notes)
	if m.broken != "" {
		files[m.broken] = "apiVersion: v1\nkind: [ConfigMap\n"
	}
	return files
}

func (m *model) plainManifests() map[string]string {
	files := map[string]string{
		mainSync + "/hook.yaml":   job(hookName, m.hookRun(), "argocd.argoproj.io/hook: PreSync", ""),
		mainSync + "/task.yaml":   job(m.taskName(), m.taskName(), "", "ttlSecondsAfterFinished: 0"),
		otherSync + "/fixed.yaml": configMap("fixed", "colour: blue"),
	}
	for _, a := range m.apps {
		files[a.file()] = a.yaml()
	}
	if m.claim {
		files[mainSync+"/claim.yaml"] = header("v1", "PersistentVolumeClaim", claimName, "") +
			"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}\n"
	}
	if m.flapper {
		files[mainSync+"/flapper.yaml"] = configMap(flapperName, "colour: blue")
	}
	return files
}

func header(version, kind, name, annotations string) string {
	if annotations != "" {
		annotations = ", annotations: {" + annotations + "}"
	}
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s, namespace: %s%s}\n", version, kind, name, namespace, annotations)
}

func configMap(name, data string) string {
	return header("v1", "ConfigMap", name, "") + "data: {" + data + "}\n"
}

func job(name, run, annotations, more string) string {
	return header("batch/v1", "Job", name, annotations) + fmt.Sprintf(`spec:
  template:
    metadata: {labels: {%s: %s}}
    spec: {restartPolicy: Never, containers: [{name: work, image: registry.example.com/work}]}
  %s
`, runLabel, run, more)
}

// commitOnlyFields are words in the paths that commits change and hands never do.
var commitOnlyFields = []string{"version", "extra", "image", "password"}

func (a app) yaml() string {
	data := fmt.Sprintf(`colour: blue, version: "%d"`, a.version)
	if a.extra {
		data += ", extra: some"
	}
	return strings.Join([]string{
		header("apps/v1", "Deployment", a.name(), "") + fmt.Sprintf(`spec:
  replicas: 0
  minReadySeconds: 5
  revisionHistoryLimit: 1
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {containers: [{name: app, image: "registry.example.com/app:%[2]d"}]}
`, a.name(), a.version),
		configMap(a.name(), data),
		header("v1", "Secret", a.name(), "") + "data: {colour: Ymx1ZQ==}\n",
	}, "---\n")
}
