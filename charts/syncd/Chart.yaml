apiVersion: v2
name: syncd
description: Keeps a cluster in step with Git, repairs drift, and reports what changed and who changed it
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.31.0-0"
keywords: [gitops, drift]
annotations:
  licenses: Apache-2.0
