package agent_test

import (
	"strings"
	"testing"

	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
)

func TestARemovalThatEmptiesAMapIsReportedAndBlamesNobody(t *testing.T) {
	for mode, state := range map[string]v1alpha1.DriftState{"Repair": "Repaired", "Report": "Open"} {
		t.Run(mode, func(t *testing.T) {
			w := newWorld(t)
			web := deployment("", "securityContext: {runAsNonRoot: true}", "")
			if mode == "Report" {
				w.create("deploy", "terraform", web)
			}
			w.run(files{"web.yaml": web}, "mode: "+mode)
			w.patch("deploy/web", "kubectl-patch", "{spec: {template: {spec: {securityContext: {runAsNonRoot: null}}}}}")
			w.episode("web", state, "by= ", "securityContext.runAsNonRoot Removed")
		})
	}
}

func TestHandEditsThatLeaveLittleTrace(t *testing.T) {
	w := newWorld(t)
	w.run(files{"all.yaml": deployment("", "", "") + service("selector: {app: web}, ports: [{port: 80}]") +
		widgetCRD("allow: {type: array, items: {type: string}, x-kubernetes-list-type: set}") + widget("name: w", "allow: [office]")})
	w.kubectl("set", "selector", "svc/web", "role=debug")
	w.becomes("svc/web", "spec.selector", `{"app":"web"}`)

	w.kubectl("set", "serviceaccount", "deploy/web", "admin")
	if episode := w.episode("web", "Open", "by=kubectl-set", `serviceAccountName Added git= live="admin"`); len(episode.Fields) != 1 {
		t.Errorf("its twin is reported too: %s", describe(episode))
	}
	w.kubectl("scale", "deploy/web", "--replicas=0")
	w.episode("web", "Open", "spec.replicas Added git= live=0")
	w.patch("widget/w", "operator", "{spec: {allow: [office, monitor]}}")
	w.patch("widget/w", "kubectl-edit", "{spec: {allow: [office, monitor, world]}}")
	w.episode("w", "Open", "by=kubectl-edit", "spec.allow", "world")

	w.configure("app", "{drift: {added: Remove}}")
	w.becomes("deploy/web", "spec.replicas", "1")
	w.is("deploy/web", "spec.template.spec.serviceAccountName", "null")
	w.becomes("widget/w", "spec.allow", `["office","monitor"]`)
}

func TestB3_OtherBlanksAndWhatIsNoBlank(t *testing.T) {
	w := newWorld(t)
	schemaless := strings.Replace(strings.Split(widgetCRD(""), "        properties:")[0], "    subresources: {status: {}}\n", "", 1) + "        x-kubernetes-preserve-unknown-fields: true\n"
	all := func(label, bundle, ca string) files {
		return files{"canary.yaml": canaryFile, "crd.yaml": schemaless, "all.yaml": claim("name: data, labels: {a: "+label+"}", `volumeName: ""`) +
			manifest("v1", "Secret", "name: tls", `data: {tls.crt: ""}`) +
			widget("name: w, finalizers: [example.com/git]", "caBundle: "+ca) + "status: {phase: New}\n" +
			manifest("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "name: NS",
				`webhooks: [{name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: "https://127.0.0.1:1", `+bundle+"}}]")}
	}
	w.run(all("old", "caBundle: Cg==", "first"))
	w.patch("pvc/data", "binder", "{spec: {volumeName: pv}}")
	w.patch("secret/tls", "issuer", "{data: {tls.crt: cmVhbA==}}")
	w.patch("widget/w", "operator", "{metadata: {finalizers: [example.com/git, example.com/operator]}, status: {phase: Running}}")
	w.patch("webhook/NS", "injector", "{webhooks: [{name: a.example.com, clientConfig: {caBundle: cmVhbA==}}]}")
	w.push(all("new", "", "second"))
	w.quietAfterRestart()
	w.is("webhook/NS", "webhooks[0].clientConfig.caBundle", `"cmVhbA=="`)
	w.is("secret/tls", "data", `{"tls.crt":"cmVhbA=="}`)
	w.is("widget/w", "spec.caBundle", `"second"`)
	w.is("widget/w", "status.phase", `"Running"`)
	w.is("widget/w", "metadata.finalizers", `["example.com/git","example.com/operator"]`)

	w.patch("secret/tls", "kubectl-edit", "{data: {tls.crt: aGFuZA==}}")
	w.episode("tls", "Repaired", "by=kubectl-edit")
}

func TestApplyingOrReplacingWithAnExportRestartsNoPod(t *testing.T) {
	w := newWorld(t)
	w.create("deploy", "helm", strings.Replace(deployment("replicas: 0", "", ""), "web:1", "web:latest", 1))
	w.patch("deploy/web", "helm", `{spec: {template: {spec: {containers: [{name: web, image: "web:1"}]}}}}`)
	w.run(files{"web.yaml": deployment("replicas: 0", "", ""), "canary.yaml": canaryFile})
	w.kubectl("rollout", "restart", "deploy/web")
	w.patch("deploy/web", "injector", "{spec: {template: {spec: {containers: [{name: proxy, image: proxy}]}}}}")
	template := w.get("deploy/web", "spec.template")
	for _, verb := range []string{"apply", "replace"} {
		export := w.find("deploy/web")
		export.SetManagedFields(nil)
		for _, name := range []string{"uid", "resourceVersion", "creationTimestamp"} {
			delete(export.Object["metadata"].(map[string]any), name)
		}
		data, err := export.MarshalJSON()
		w.must(err)
		w.kubectlWith(string(data), verb, "-f", "-")
		w.noDrift()
	}
	w.is("deploy/web", "spec.template", template)
	w.is("deploy/web", container+".imagePullPolicy", `"Always"`)
}

func TestARemovalLandsAfterLastAppliedWasLost(t *testing.T) {
	w := newWorld(t)
	w.run(files{"c.yaml": configMap("name: c", "a: git, b: git")}, "mode: Report")
	w.kubectlWith(configMap("name: c", "a: git, b: hand"), "replace", "-f", "-")
	w.episode("c", "Open", "data.b Changed")
	w.push(files{"c.yaml": configMap("name: c", "a: git")})
	w.is("cm/c", "data", `{"a":"git"}`)
}

func TestADeclaredSecretGarblesNoReportAndLeaksIntoNone(t *testing.T) {
	w := newWorld(t)
	w.run(files{"all.yaml": manifest("v1", "Secret", "name: s", "stringData: {user: postgres, key: marked-value}") + configMap("name: c", `postgres: "postgres:16", note: git`)})
	w.patch("cm/c", "kubectl-edit", `{data: {postgres: "postgres:17", note: "key=marked-value"}}`)
	w.episode("c", "Repaired", `data.postgres Changed git="postgres:16" live="postgres:17"`, `live="key=[redacted]"`)
}
