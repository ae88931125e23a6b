# Two namespaces and no right on the cluster. The CRDs must exist; install with --skip-crds.
rbac:
  mode: namespaced
  namespaces: [shop, blog]
repo:
  url: https://git.example.com/shop.git
  path: deploy/prod
