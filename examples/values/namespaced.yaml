# Two namespaces and no right on the cluster. The CRDs and both namespaces must exist; install with --skip-crds.
# The path must hold no cluster-wide object, such as a Namespace; render.exclude leaves one out.
rbac:
  mode: namespaced
  namespaces: [shop, blog]
repo:
  url: https://git.example.com/shop.git
  path: deploy/prod
