apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namePrefix: staging-
resources:
  - ../base
replicas:
  - name: blog
    count: 1
configMapGenerator:
  - name: blog
    behavior: merge
    literals:
      - DRAFTS=shown
