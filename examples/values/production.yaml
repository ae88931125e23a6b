# A shared cluster: a standby, two repositories in order, tenants, push webhooks and the names of those who edit.
# First create three Secrets in the release's namespace: push-token (token), without which no pod starts, platform-git
# (identity, known_hosts) and shop-git (username, password).
replicas: 2
attribution:
  enabled: true
push:
  enabled: true
  existingSecret: push-token
networkPolicy:
  enabled: true
tenants:
  namespaces: [team-a, team-b]
  allowedHosts: [git.example.com]
syncs:
  - name: platform
    url: ssh://git@git.example.com/platform.git
    semver: 1.x
    existingSecret: platform-git
  - name: shop
    url: https://git.example.com/shop.git
    ref: main
    path: deploy/prod
    interval: 5m
    existingSecret: shop-git
    defaultNamespace: shop
    dependsOn: [{name: platform}]
    drift:
      ignore:
        - {kind: Deployment, name: web, paths: ["spec.template.spec.containers[name=web].image"]}
