package agent_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/syncd-dev/syncd/internal/agent"
	"github.com/syncd-dev/syncd/internal/testenv"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
)

func (w *world) openDrift(want int) {
	w.Helper()
	w.status("app", fmt.Sprint(want, " objects have open drift"), func(status v1alpha1.SyncStatus) bool { return status.Drift.Open == want })
}

func TestRepeatsFoldIntoACount(t *testing.T) {
	w := newWorld(t)
	w.run(files{"c.yaml": configMap("name: c", "a: git")})
	for _, value := range []string{"same", "same", "same", "other"} {
		w.patch("cm/c", "kubectl-edit", "{data: {a: "+value+"}}")
		w.becomes("cm/c", "data.a", `"git"`)
	}
	w.episode("c", "Repaired", "count=1", `live="other"`)
	if episode := w.episode("c", "Repaired", "count=3", `live="same"`); !episode.FirstAt.Before(&episode.At) {
		t.Errorf("the first time %v is not before the last, %v", episode.FirstAt, episode.At)
	}
	w.contains("the table", w.kubectl("get", "driftreports", "-n", w.agentNS), "ConfigMap", "Repaired", "data.a", "kubectl-edit")
}

func TestDriftThatACommitOverwritesIsStillReported(t *testing.T) {
	w := newWorld(t)
	w.run(files{"c.yaml": configMap("name: c", "a: git, b: old")})
	w.push(files{"c.yaml": configMap("name: c", "a: git, b: newer")})
	w.stop()
	w.patch("cm/c", "kubectl-edit", "{data: {a: hand}}")
	w.commit(files{"c.yaml": configMap("name: c", "a: git, b: newest")})
	w.restart()
	if episode := w.episode("c", "Repaired", "by=kubectl-edit", `data.a Changed git="git" live="hand"`); len(episode.Fields) != 1 {
		t.Errorf("the commit's own change is reported: %s", describe(episode))
	}
}

func TestFieldsAddedByHandAreReportedOrRemoved(t *testing.T) {
	w := newWorld(t)
	cron := manifest("batch/v1", "CronJob", "name: nightly", `spec: {schedule: "0 0 1 1 *", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}}`)
	w.run(files{"all.yaml": deployment("", "", "") + configMap("name: c", "a: git") + cron, "canary.yaml": canaryFile})
	w.kubectl("rollout", "restart", "deploy/web")
	w.patch("deploy/web", "injector", "{metadata: {labels: {mesh: injected}}, spec: {template: {spec: {containers: [{name: proxy, image: proxy}]}}}}")
	w.noDrift()

	w.kubectl("set", "env", "deploy/web", "-c", "web", "DEBUG=1")
	w.patch("deploy/web", "k9s", "{spec: {template: {spec: {containers: [{name: debug, image: busybox}]}}}}")
	w.patch("cm/c", "curl", "{data: {a: hand, extra: hand}}")
	w.patch("cronjob/nightly", "kubectl-patch", "{spec: {suspend: true}}")
	w.episode("web", "Open", "by=kubectl-set", container+".env[name=DEBUG] Added")
	w.episode("web", "Open", "by=k9s", "spec.template.spec.containers[name=debug] Added")
	w.episode("c", "Repaired", "data.a Changed")
	w.episode("c", "Open", "by=curl", "data.extra Added")
	w.patch("cm/c", "curl", "{data: {a: again}}")
	w.episode("c", "Repaired", `live="again"`)
	w.contains("the table", w.kubectl("get", "driftreports", "-n", w.agentNS, "--field-selector", "sync=app"), "data.extra")
	w.episode("nightly", "Open", "spec.suspend Added git= live=true")
	w.patch("cronjob/nightly", "kubectl-patch", "{spec: {suspend: false}}")
	w.episode("nightly", "Resolved")
	w.restart()
	w.openDrift(2)
	w.is("cm/c", "data", `{"a":"git","extra":"hand"}`)

	w.configure("app", "{drift: {added: Remove}}")
	w.episode("web", "Repaired", "count=1 by=kubectl-set")
	w.episode("web", "Repaired", "count=1 by=k9s")
	w.becomes("cm/c", "data", `{"a":"git"}`)
	w.is("deploy/web", "spec.template.spec.containers[*].name", `"proxy" "web"`)
	w.is("deploy/web", container+".env[*]", "null")
	w.contains("the pod template", w.get("deploy/web", "spec.template.metadata"), "restartedAt")

	w.configure("app", "{drift: {added: Ignore}}")
	w.applied("app")
	w.patch("cm/c", "curl", "{data: {extra: ignored}}")
	w.settle()
	w.openDrift(0)
	w.is("cm/c", "data.extra", `"ignored"`)
}

func TestReportModeAppliesCommitsAndLeavesDrift(t *testing.T) {
	w := newWorld(t)
	w.run(files{"c.yaml": configMap("name: c", "a: git"), "d.yaml": configMap("name: d", "a: git, b: git"), "e.yaml": configMap("name: e", ""), "canary.yaml": canaryFile}, "mode: Report")
	w.patch("cm/c", "kubectl-edit", "{data: {a: hand}}")
	w.patch("cm/d", "first", "{data: {a: hand}}")
	w.episode("d", "Open", "by=first")
	w.patch("cm/d", "second", "{data: {b: hand}}")
	w.episode("d", "Open", "by=second")
	w.delete("cm/e")
	w.episode("e", "Open", "Deleted")
	w.openDrift(3)
	if _, status := w.syncd("drift", "--exit-code"); status != 1 {
		t.Errorf("exit status %d with open drift", status)
	}

	since := w.requests()
	w.patch("cm/d", "operator", "{metadata: {annotations: {unrelated: x}}}")
	w.settle()
	if requests := since(w.toObjects); len(requests) > 0 {
		t.Errorf("the same pair was asked about twice: %v", requests)
	}
	w.restart()
	w.push(files{"c.yaml": configMap("name: c", "a: newer")})
	w.episode("c", "Resolved", "count=1")
	w.is("cm/c", "data.a", `"newer"`)
	w.is("cm/d", "data", `{"a":"hand","b":"hand"}`)
	w.is("cm/e", "kind", "gone")

	w.patch("cm/d", "first", "{data: {a: git}}")
	w.episode("d", "Resolved", "count=1 by=first")
	w.configure("app", "{mode: Repair}")
	w.episode("d", "Repaired", "count=1 by=second")
	w.episode("e", "Repaired", "count=1")
	w.openDrift(0)
}

func TestObserveComparesAndWritesNothing(t *testing.T) {
	for name, verbs := range map[string]string{"with dry runs": "get, list, watch, patch", "with read rights alone": "get, list, watch"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.kubectlWith(rewritten["crd.yaml"], "create", "-f", "-")
			w.kubectl("wait", "--for=condition=Established", "crd/widgets.NS.example.com")
			declared := files{"missing.yaml": configMap("name: missing", "")}
			var all string
			for file, content := range rewritten {
				declared[file], all = content, all+"\n---\n"+content
			}
			w.kubectlWith(all, "apply", "-f", "-")
			w.grant(w.agentNS, "observer", "", `"*"`, verbs)
			since := w.requests()
			w.commit(declared)
			w.declare("app", "mode: Observe\nserviceAccountName: observer")
			w.start()
			w.condition("app", "Synced", "Observed")
			w.episode("missing", "Open", "Missing")
			w.openDrift(1)

			w.kubectl("set", "image", "deploy/web", "web=web:debug")
			w.kubectl("set", "env", "deploy/web", "DEBUG=1")
			w.episode("web", "Open", "DEBUG")
			episode := w.episode("web", "Open", "by=kubectl-set", `live="web:debug"`)
			if len(episode.Fields) != 1 || episode.Unconfirmed == strings.Contains(verbs, "patch") {
				t.Errorf("the episode is %+v", episode)
			}
			w.delete("cm/c")
			w.episode("c", "Open", "Deleted")

			w.commit(files{"late.yaml": configMap("name: late", "a: git")}, "missing.yaml")
			w.create("cm", "argocd-controller", configMap("name: late", "a: git"))
			w.refresh("app")
			w.episode("missing", "Resolved")
			w.patch("cm/late", "kubectl-edit", "{data: {a: hand}}")
			w.episode("late", "Open", `live="hand"`)
			writes := since(func(request testenv.Request) bool {
				return request.IsWrite() && (w.toObjects(request) && request.Resource != "subjectaccessreviews" || request.Resource == "secrets")
			})
			if len(writes) > 0 || strings.Contains(w.get("deploy/web", "metadata"), "syncd") {
				t.Errorf("Observe wrote: %v", writes)
			}
		})
	}
}

func TestAHoldPausesOneObjectUntilItEnds(t *testing.T) {
	w := newWorld(t)
	w.run(files{"c.yaml": configMap("name: c", "a: git"), "canary.yaml": canaryFile})
	w.mustSyncd("hold", "cm/c", "-n", "NS", "--for", "1h", "--reason", "incident 7")
	w.episode("c", "Held", "incident 7")
	w.patch("cm/c", "kubectl-edit", "{data: {a: hand}}")
	w.episode("c", "Held", "incident 7", `live="hand"`)
	w.commit(files{"c.yaml": configMap("name: c", "a: git, b: new")})
	w.restart()
	w.condition("app", "Synced", "Held", "c.yaml:2", "incident 7")
	w.settle()
	w.is("cm/c", "data", `{"a":"hand"}`)
	since := w.requests()
	w.mustSyncd("release", "cm/c", "-n", "NS")
	w.becomes("cm/c", "data", `{"a":"git","b":"new"}`)
	if writes := since(func(request testenv.Request) bool { return request.IsWrite() && w.toObjects(request) }); len(writes) != 1 {
		t.Errorf("want one write, of the newest manifest: %v", writes)
	}

	w.mustSyncd("hold", "cm/c", "-n", "NS", "--for", "1h", "--reason", "to be kept")
	w.patch("cm/c", "kubectl-edit", "{data: {b: kept}}")
	w.episode("c", "Held", `live="kept"`)
	w.push(files{"c.yaml": configMap("name: c", "a: git, b: kept")})
	w.episode("c", "Resolved", `live="kept"`)
	w.mustSyncd("release", "cm/c", "-n", "NS")

	// The cap binds a hold that was written around the command line, too.
	w.configure("app", "{drift: {maxHold: 5s}}")
	now := time.Now().UTC()
	w.patch("sync/NS-syncd/app", "test", fmt.Sprintf(`{metadata: {annotations: {syncd.dev/holds: '[{"object": {"kind": "ConfigMap", "namespace": "NS", "name": "c"},
		"reason": "for ever", "since": %q, "until": %q}]'}}}`, now.Format(time.RFC3339), now.AddDate(1, 0, 0).Format(time.RFC3339)))
	w.settle()
	w.patch("cm/c", "kubectl-edit", "{data: {a: again}}")
	if episode := w.episode("c", "Repaired", `live="again"`); episode.RepairedAt.Sub(now) < 4*time.Second {
		t.Errorf("repaired at %v, under a hold since %v", episode.RepairedAt, now)
	}
}

func TestAStormOfDriftIsRepairedAndTheStoreStaysCapped(t *testing.T) {
	w := newWorld(t)
	w.commit(files{"all.yaml": configMaps("c", 60)})
	w.declare("app")
	w.start(func(config *agent.Config) { config.Reports.MaxReports = 10 })
	w.applied("app")
	w.kubectl("delete", "--raw", "/api/v1/namespaces/NS/configmaps?labelSelector=syncd.dev/managed")
	w.countConfigMaps(60)
	w.status("app", "50 reports were cut", func(status v1alpha1.SyncStatus) bool { return status.Drift.Dropped == 50 })
	reportsAre := func(want int) {
		w.eventually(fmt.Sprint(want, " reports"), func() error {
			if got := len(w.reports(w.agentNS)); got != want {
				return fmt.Errorf("there are %d", got)
			}
			return nil
		})
	}
	reportsAre(10)
	w.restart(func(config *agent.Config) { config.Reports.MaxAge = time.Second })
	reportsAre(0)
}

func TestAValueFromASecretIsRedactedInWhateverKindItEndsUp(t *testing.T) {
	w := newWorld(t)
	w.create("secret/NS-syncd", "test", manifest("v1", "Secret", "name: values", `stringData: {values.yaml: "password: marked-first"}`))
	w.run(files{"Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}", "templates/c.yaml": configMap("name: c", `url: "db://{{ .Values.password }}/x", plain: git`)},
		"render: {helm: {valuesFrom: [{kind: Secret, name: values}]}}")
	w.patch("cm/c", "kubectl-edit", "{data: {url: marked-by-hand, plain: marked-first}}")
	w.episode("c", "Repaired", `data.url Changed git="db://[redacted]/x" live="[redacted]"`, `data.plain Changed git="git" live="[redacted]"`)
	w.patch("secret/NS-syncd/values", "test", `{stringData: {values.yaml: "password: marked-second"}}`)
	w.becomes("cm/c", "data.url", `"db://marked-second/x"`)
	if text := w.kubectl("get", "syncs,driftreports,events", "-n", w.agentNS, "-o", "yaml") + w.log.String(); strings.Contains(text, "marked-") {
		t.Errorf("a value appears in:\n%s", text)
	}
}

func TestE11_AChartsRandomValuesDoNotRotate(t *testing.T) {
	w := newWorld(t)
	secret := func(prefix string) files {
		return files{"templates/s.yaml": manifest("v1", "Secret", "name: s", `stringData: {password: "{{ randAlphaNum 20 }}", note: "`+prefix+` {{ .Capabilities.KubeVersion.Major }}"}`)}
	}
	w.commit(files{"Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}", "templates/canary.yaml": canaryFile})
	w.run(secret("old"))
	password := w.get("secret/s", "data.password")
	w.quietAfterRestart()
	w.stop()
	w.delete("secret/s")
	w.commit(secret("new"))
	w.restart()
	w.becomes("secret/s", "data", `{"note":"bmV3IDE=","password":`+password+"}")
}

func (w *world) address(flag string) (address string) {
	w.Helper()
	w.eventually("the agent listens", func() error {
		matches := regexp.MustCompile(`flag=`+flag+` address=(\S+)`).FindAllStringSubmatch(w.log.String(), -1)
		if len(matches) == 0 {
			return errors.New("it has not said so")
		}
		address = matches[len(matches)-1][1]
		return nil
	})
	return "http://" + address
}

func (w *world) call(method, url string, header http.Header) (int, string) {
	w.Helper()
	request, err := http.NewRequestWithContext(w.Context(), method, url, nil)
	w.must(err)
	request.Header = header
	response, err := http.DefaultClient.Do(request)
	w.must(err)
	body, err := io.ReadAll(response.Body)
	w.must(errors.Join(err, response.Body.Close()))
	return response.StatusCode, string(body)
}

func TestDriftReachesMetricsAndNotifications(t *testing.T) {
	w := newWorld(t)
	var received syncBuffer
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) { _, _ = io.Copy(&received, request.Body) }))
	defer receiver.Close()
	w.create("secret/NS-syncd", "test", manifest("v1", "Secret", "name: hook", fmt.Sprintf("stringData: {url: %q}", receiver.URL)))
	w.commit(files{"c.yaml": configMap("name: c", "colour: blue")})
	w.declare("app", "notify: [{type: Webhook, secretRef: {name: hook}}, {type: Slack, secretRef: {name: absent}}]")
	w.start(func(config *agent.Config) { config.Listen = net.JoinHostPort("127.0.0.1", "0") })
	w.contains("the warnings", fmt.Sprint(w.applied("app").Warnings), "spec.notify[1]", "no Secret absent")

	w.patch("cm/c", "kubectl-edit", "{data: {colour: purple}}")
	w.eventually("a notification", func() error { return lacking("it", received.String(), "data.colour", "kubectl-edit") })
	if strings.Contains(received.String(), "purple") {
		t.Errorf("a value was sent unasked: %s", received.String())
	}
	_, metrics := w.call(http.MethodGet, w.address("--listen")+"/metrics", nil)
	w.contains("the metrics", metrics, `syncd_drift_total{kind="ConfigMap",state="Repaired"} 1`, "syncd_repair_duration_seconds_count 1",
		`syncd_syncs_total{result="success",sync="NS-syncd/app"} 1`, `syncd_last_good_poll_age_seconds{sync="NS-syncd/app"}`, "syncd_leader 1", "syncd_watches 1")
	if status, _ := w.call(http.MethodGet, w.address("--listen")+"/readyz", nil); status != http.StatusOK {
		t.Errorf("/readyz answers %d", status)
	}

	w.push(files{"c.yaml": manifest("v1", "ServiceAccount", "name: s", "")})
	w.goes("cm/c")
	w.eventually("the ConfigMaps' watch stops", func() error {
		_, metrics := w.call(http.MethodGet, w.address("--listen")+"/metrics", nil)
		return lacking("the metrics", metrics, "syncd_watches 1")
	})
}
