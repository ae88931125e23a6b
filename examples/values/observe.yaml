# The first day on a cluster that already runs things: report what differs from Git, with no right to change it.
rbac:
  mode: readOnly
repo:
  url: https://git.example.com/shop.git
  path: deploy/prod
