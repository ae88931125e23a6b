package health_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/syncd-dev/syncd/internal/health"
	"github.com/syncd-dev/syncd/pkg/object"
)

func TestOf(t *testing.T) {
	const (
		deployment  = "apiVersion: apps/v1, kind: Deployment, metadata: {generation: 2}, spec: {replicas: 2}, "
		statefulSet = "apiVersion: apps/v1, kind: StatefulSet, metadata: {generation: 1}, "
		daemonSet   = "apiVersion: apps/v1, kind: DaemonSet, metadata: {generation: 1}, "
		job         = "apiVersion: batch/v1, kind: Job, "
	)
	for _, test := range []struct {
		object string
		want   health.State
		says   string
	}{
		{deployment + "status: {observedGeneration: 2, replicas: 2, updatedReplicas: 2, availableReplicas: 2}", health.Healthy, ""},
		{deployment + "status: {observedGeneration: 1, replicas: 2, updatedReplicas: 2, availableReplicas: 2}", health.Progressing, "not seen"},
		{deployment + "status: {observedGeneration: 2, replicas: 3, updatedReplicas: 2, availableReplicas: 2}", health.Progressing, "old pods"},
		{deployment + "status: {observedGeneration: 2, conditions: [{type: Progressing, reason: ProgressDeadlineExceeded, message: too slow}]}", health.Failed, "too slow"},
		{statefulSet + "spec: {replicas: 3}, status: {observedGeneration: 1, replicas: 3, updatedReplicas: 1, availableReplicas: 3}", health.Progressing, "updated"},
		{statefulSet + "spec: {replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}}, status: {observedGeneration: 1, replicas: 3, updatedReplicas: 1, availableReplicas: 3}", health.Healthy, ""},
		{daemonSet + "status: {observedGeneration: 1, desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 1}", health.Progressing, "available"},
		{daemonSet + "status: {observedGeneration: 1, desiredNumberScheduled: 0}", health.Healthy, ""},
		{job + "status: {active: 1, startTime: now}", health.Progressing, "not completed"},
		{job + `status: {conditions: [{type: Complete, status: "True"}]}`, health.Completed, ""},
		{job + `status: {conditions: [{type: Failed, status: "True", reason: BackoffLimitExceeded}]}`, health.Failed, "BackoffLimitExceeded"},
		{"apiVersion: v1, kind: Pod, status: {phase: Failed}", health.Failed, "failed"},
		{"apiVersion: v1, kind: Pod, status: {containerStatuses: [{state: {waiting: {reason: ErrImagePull}}}]}", health.Progressing, "ErrImagePull"},
		{"apiVersion: v1, kind: Service, spec: {type: LoadBalancer}, status: {loadBalancer: {}}", health.Progressing, "no address"},
		{"apiVersion: syncd.dev/v1alpha1, kind: Sync", health.Progressing, "not ready"},
		{`apiVersion: example.com/v1, kind: Widget, status: {conditions: [{type: Ready, status: "False", message: no power}]}`, health.Progressing, "no power"},
		{"apiVersion: example.com/v1, kind: Widget, status: {conditions: odd}", health.Healthy, ""},
	} {
		data, err := yaml.YAMLToJSON([]byte("{" + test.object + "}"))
		if err != nil {
			t.Fatal(err)
		}
		content, _ := object.Decode(data)
		if got := health.Of(&unstructured.Unstructured{Object: content}); got.State != test.want || !strings.Contains(got.Message, test.says) {
			t.Errorf("%s: got %+v", test.object, got)
		}
	}
}
