package agent_test

import (
	"fmt"
)

func configMap(metadata, data string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {%s}\ndata: {%s}\n", metadata, data)
}

func configMaps(prefix string, count int) (all string) {
	for i := range count {
		all += configMap(fmt.Sprintf("name: %s%d", prefix, i), "a: b")
	}
	return all
}

func manifest(apiVersion, kind, metadata, rest string) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {%s}\n%s\n", apiVersion, kind, metadata, rest)
}

// deployment is named web. Its spec, pod and container are further entries of those maps.
func deployment(spec, pod, container string) string {
	return manifest("apps/v1", "Deployment", "name: web", fmt.Sprintf(
		"spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: \"web:1\", %s}], %s}}, %s}",
		container, pod, spec))
}

const container = "spec.template.spec.containers[name=web]"

func service(spec string) string { return manifest("v1", "Service", "name: web", "spec: {"+spec+"}") }

func job(metadata, spec, image string) string {
	return manifest("batch/v1", "Job", metadata, fmt.Sprintf(
		"spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: run, image: %q}]}}, %s}", image, spec))
}

func claim(metadata, spec string) string {
	return manifest("v1", "PersistentVolumeClaim", metadata, "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, "+spec+"}")
}

// widgetCRD takes further properties of a Widget's spec, which also keeps unknown fields.
func widgetCRD(properties string) string {
	return manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", "name: widgets.NS.example.com", `spec:
  group: NS.example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status: {type: object, x-kubernetes-preserve-unknown-fields: true}
          spec: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {`+properties+`}}`)
}

func widget(metadata, spec string) string {
	return manifest("NS.example.com/v1", "Widget", metadata, "spec: {"+spec+"}")
}
