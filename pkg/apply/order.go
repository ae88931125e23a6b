package apply

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Stage is a step in the order of applying. The objects of one stage do not need each other, so they can go in
// parallel. Deletion takes the stages in reverse.
type Stage int

// The stages.
const (
	FoundationStage Stage = iota // Namespaces and CRDs, which other objects cannot be created without
	SettingsStage
	BindingsStage // a binding to a role that does not exist yet takes more rights
	WorkloadsStage
	CustomStage
	WebhooksStage // a fail-closed webhook would block the objects that make its own server
)

var stages = map[string]Stage{
	"Namespace": FoundationStage, "CustomResourceDefinition": FoundationStage,

	"ServiceAccount": SettingsStage, "Secret": SettingsStage, "ConfigMap": SettingsStage, "Role": SettingsStage,
	"ClusterRole": SettingsStage, "ResourceQuota": SettingsStage, "LimitRange": SettingsStage, "NetworkPolicy": SettingsStage,
	"PriorityClass": SettingsStage, "StorageClass": SettingsStage, "IngressClass": SettingsStage, "RuntimeClass": SettingsStage,
	"PersistentVolume": SettingsStage,

	"RoleBinding": BindingsStage, "ClusterRoleBinding": BindingsStage, "Service": BindingsStage, "PersistentVolumeClaim": BindingsStage,

	"MutatingWebhookConfiguration": WebhooksStage, "ValidatingWebhookConfiguration": WebhooksStage, "APIService": WebhooksStage,
	"ValidatingAdmissionPolicyBinding": WebhooksStage, "MutatingAdmissionPolicyBinding": WebhooksStage,
}

// StageOf returns the stage of a kind.
func StageOf(kind schema.GroupKind) Stage {
	if strings.Contains(kind.Group, ".") && !strings.HasSuffix(kind.Group, ".k8s.io") {
		return CustomStage
	}
	if stage, listed := stages[kind.Kind]; listed {
		return stage
	}
	return WorkloadsStage
}
