---
apiVersion: v1
data:
  a: held
kind: ConfigMap
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"v1","data":{"a":"git"},"kind":"ConfigMap","metadata":{"annotations":{},"name":"c","namespace":"stored-v2"}}
    syncd.dev/owner: stored-v2-syncd/app:/ConfigMap:stored-v2/c
  creationTimestamp: "2026-12-25T10:54:19Z"
  labels:
    syncd.dev/managed: "138"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:a: {}
    manager: kubectl-edit
    operation: Update
    time: "2026-12-25T10:54:21Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data: {}
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
          f:syncd.dev/owner: {}
        f:labels:
          .: {}
          f:syncd.dev/managed: {}
    manager: syncd
    operation: Update
    time: "2026-12-25T10:54:21Z"
  name: c
  namespace: stored-v2
  resourceVersion: "287"
  uid: f8b83325-dfc3-47bd-99b1-fc0478e2799f
---
apiVersion: v1
data:
  key: git
kind: ConfigMap
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"v1","data":{"key":"git"},"kind":"ConfigMap","metadata":{"annotations":{},"name":"canary","namespace":"stored-v2"}}
    syncd.dev/owner: stored-v2-syncd/app:/ConfigMap:stored-v2/canary
  creationTimestamp: "2026-12-25T10:54:19Z"
  labels:
    syncd.dev/managed: "138"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:key: {}
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
          f:syncd.dev/owner: {}
        f:labels:
          .: {}
          f:syncd.dev/managed: {}
    manager: syncd
    operation: Update
    time: "2026-12-25T10:54:19Z"
  name: canary
  namespace: stored-v2
  resourceVersion: "236"
  uid: 9cc4a05a-bdce-4ba0-9d10-38943f5c45ba
---
apiVersion: v1
data:
  password: RWVNbWRmV2VaMkhkTVZ0UGozV0o=
kind: Secret
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"v1","kind":"Secret","metadata":{"annotations":{},"name":"s","namespace":"stored-v2"},"stringData":{"password":""}}
    syncd.dev/owner: stored-v2-syncd/app:/Secret:stored-v2/s
  creationTimestamp: "2026-12-25T10:54:19Z"
  labels:
    syncd.dev/managed: "138"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:password: {}
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
          f:syncd.dev/owner: {}
        f:labels:
          .: {}
          f:syncd.dev/managed: {}
      f:type: {}
    manager: syncd
    operation: Update
    time: "2026-12-25T10:54:19Z"
  name: s
  namespace: stored-v2
  resourceVersion: "238"
  uid: 8165e333-dff4-4839-8b22-1cb439cfe588
type: Opaque
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: "1"
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"apps/v1","kind":"Deployment","metadata":{"annotations":{},"name":"web","namespace":"stored-v2"},"spec":{"replicas":0,"selector":{"matchLabels":{"app":"web"}},"template":{"metadata":{"labels":{"app":"web"}},"spec":{"containers":[{"image":"web:1","name":"web","resources":{"limits":{"cpu":"2000m"}}}]}}}}
    syncd.dev/owner: stored-v2-syncd/app:apps/Deployment:stored-v2/web
  creationTimestamp: "2026-12-25T10:54:19Z"
  generation: 1
  labels:
    syncd.dev/managed: "138"
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:deployment.kubernetes.io/revision: {}
      f:status:
        f:conditions:
          .: {}
          k:{"type":"Available"}:
            .: {}
            f:lastTransitionTime: {}
            f:lastUpdateTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Progressing"}:
            .: {}
            f:lastTransitionTime: {}
            f:lastUpdateTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:observedGeneration: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-25T10:54:19Z"
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
          f:syncd.dev/owner: {}
        f:labels:
          .: {}
          f:syncd.dev/managed: {}
      f:spec:
        f:progressDeadlineSeconds: {}
        f:replicas: {}
        f:revisionHistoryLimit: {}
        f:selector: {}
        f:strategy:
          f:rollingUpdate:
            .: {}
            f:maxSurge: {}
            f:maxUnavailable: {}
          f:type: {}
        f:template:
          f:metadata:
            f:labels:
              .: {}
              f:app: {}
          f:spec:
            f:containers:
              k:{"name":"web"}:
                .: {}
                f:image: {}
                f:imagePullPolicy: {}
                f:name: {}
                f:resources:
                  .: {}
                  f:limits:
                    .: {}
                    f:cpu: {}
                f:terminationMessagePath: {}
                f:terminationMessagePolicy: {}
            f:dnsPolicy: {}
            f:restartPolicy: {}
            f:schedulerName: {}
            f:securityContext: {}
            f:terminationGracePeriodSeconds: {}
    manager: syncd
    operation: Update
    time: "2026-12-25T10:54:19Z"
  name: web
  namespace: stored-v2
  resourceVersion: "250"
  uid: 034d894e-421c-495f-a516-4fc6018e7f74
spec:
  progressDeadlineSeconds: 600
  replicas: 0
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: web
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
      - image: web:1
        imagePullPolicy: IfNotPresent
        name: web
        resources:
          limits:
            cpu: "2"
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  conditions:
  - lastTransitionTime: "2026-12-25T10:54:19Z"
    lastUpdateTime: "2026-12-25T10:54:19Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-25T10:54:19Z"
    lastUpdateTime: "2026-12-25T10:54:19Z"
    message: ReplicaSet "web-7ff7c88b4c" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  observedGeneration: 1
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"v1","kind":"PersistentVolumeClaim","metadata":{"annotations":{},"name":"data","namespace":"stored-v2"},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}}}}
    syncd.dev/owner: stored-v2-syncd/app:/PersistentVolumeClaim:stored-v2/data
  creationTimestamp: "2026-12-25T10:54:19Z"
  finalizers:
  - kubernetes.io/pvc-protection
  labels:
    syncd.dev/managed: "138"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
          f:syncd.dev/owner: {}
        f:labels:
          .: {}
          f:syncd.dev/managed: {}
      f:spec:
        f:accessModes: {}
        f:resources:
          f:requests:
            .: {}
            f:storage: {}
        f:volumeMode: {}
    manager: syncd
    operation: Update
    time: "2026-12-25T10:54:19Z"
  name: data
  namespace: stored-v2
  resourceVersion: "239"
  uid: ed44ffd2-baac-460e-91cb-e91accabdcc1
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  volumeMode: Filesystem
status:
  phase: Pending
---
apiVersion: syncd.dev/v1alpha1
kind: Sync
metadata:
  annotations:
    syncd.dev/holds: '[{"object":{"group":"","kind":"ConfigMap","namespace":"stored-v2","name":"c"},"reason":"recorded","since":"2026-12-25T10:54:21Z","until":"2126-12-01T10:54:21Z"}]'
    syncd.dev/refresh: "1798196061518729069"
  creationTimestamp: "2026-12-25T10:54:18Z"
  generation: 1
  managedFields:
  - apiVersion: syncd.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:defaultNamespace: {}
        f:drift:
          .: {}
          f:added: {}
          f:ignore: {}
          f:maxHold: {}
        f:mode: {}
        f:prune:
          .: {}
          f:enabled: {}
          f:onDelete: {}
        f:source:
          .: {}
          f:interval: {}
          f:url: {}
        f:suspend: {}
    manager: syncd
    operation: Update
    time: "2026-12-25T10:54:18Z"
  - apiVersion: syncd.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        .: {}
        f:appliedRevision: {}
        f:conditions:
          .: {}
          k:{"type":"Healthy"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Synced"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:drift:
          .: {}
          f:open: {}
        f:lastRefresh: {}
        f:lease: {}
        f:objects: {}
        f:observedGeneration: {}
        f:prune:
          .: {}
          f:digest: {}
          f:waiting: {}
          f:waitingCount: {}
          f:waitingKinds:
            .: {}
            f:PersistentVolumeClaim: {}
        f:revision: {}
    manager: syncd
    operation: Update
    subresource: status
    time: "2026-12-25T10:54:21Z"
  - apiVersion: syncd.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:syncd.dev/holds: {}
    manager: syncd-cli
    operation: Update
    time: "2026-12-25T10:54:21Z"
  - apiVersion: syncd.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:syncd.dev/refresh: {}
    manager: test
    operation: Update
    time: "2026-12-25T10:54:21Z"
  name: app
  namespace: stored-v2-syncd
  resourceVersion: "292"
  uid: 054245cd-676a-41f9-941f-375d2c7801bd
spec:
  defaultNamespace: stored-v2
  drift:
    added: Report
    ignore:
    - kind: Deployment
      paths:
      - spec.paused
    maxHold: 876000h0m0s
  mode: Repair
  prune:
    enabled: true
    onDelete: false
  source:
    interval: 1000h0m0s
    url: https://git.example.com/repo.git
  suspend: false
status:
  appliedRevision: 6c288c8fd493ed2c8614ff3c93d1c056a38ea139
  conditions:
  - lastTransitionTime: "2026-12-25T10:54:21Z"
    message: applied 6c288c8; `syncd approve` would release 1 deletion
    observedGeneration: 1
    reason: Applied
    status: "True"
    type: Synced
  - lastTransitionTime: "2026-12-25T10:54:21Z"
    message: every applied object is healthy
    observedGeneration: 1
    reason: Healthy
    status: "True"
    type: Healthy
  - lastTransitionTime: "2026-12-25T10:54:21Z"
    message: applied 6c288c8; `syncd approve` would release 1 deletion
    observedGeneration: 1
    reason: Applied
    status: "True"
    type: Ready
  drift:
    open: 1
  lastRefresh: "1798196061518729069"
  lease: stored-v2-syncd/syncd-shard-0
  objects: 5
  observedGeneration: 1
  prune:
    digest: 58e316fb0ef6aa5d
    waiting:
    - object:
        group: ""
        kind: PersistentVolumeClaim
        name: data
        namespace: stored-v2
      reason: the data on its volume may go with it
    waitingCount: 1
    waitingKinds:
      PersistentVolumeClaim: 1
  revision: 6c288c8fd493ed2c8614ff3c93d1c056a38ea139
---
apiVersion: syncd.dev/v1alpha1
episodes:
- at: "2026-12-25T10:54:21.318052Z"
  by: kubectl-edit
  count: 1
  fields:
  - change: Changed
    git: git
    live: held
    path: data.a
  generated: true
  heldUntil: "2126-12-01T10:54:21Z"
  id: bmjfq6av4p
  message: recorded
  origin: templates/all.yaml:6
  revision: 6c288c8fd493ed2c8614ff3c93d1c056a38ea139
  state: Held
  type: Modified
- at: "2026-12-25T10:54:21.073508Z"
  by: kubectl-edit
  count: 2
  fields:
  - change: Changed
    git: git
    live: hand
    path: data.a
  firstAt: "2026-12-25T10:54:21.058738Z"
  generated: true
  id: 7vnawsdpjl
  origin: templates/all.yaml:6
  repairedAt: "2026-12-25T10:54:21.076859Z"
  revision: 6c288c8fd493ed2c8614ff3c93d1c056a38ea139
  state: Repaired
  type: Modified
headline:
  at: "2026-12-25T10:54:21.318052Z"
  by: kubectl-edit
  changed: data.a
  count: 1
  state: Held
kind: DriftReport
metadata:
  creationTimestamp: "2026-12-25T10:54:21Z"
  generation: 4
  labels:
    syncd.dev/sync: app
  managedFields:
  - apiVersion: syncd.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:episodes: {}
      f:headline:
        .: {}
        f:at: {}
        f:by: {}
        f:changed: {}
        f:count: {}
        f:state: {}
      f:metadata:
        f:labels:
          .: {}
          f:syncd.dev/sync: {}
        f:ownerReferences:
          .: {}
          k:{"uid":"054245cd-676a-41f9-941f-375d2c7801bd"}: {}
      f:object:
        .: {}
        f:group: {}
        f:kind: {}
        f:name: {}
        f:namespace: {}
      f:sync: {}
    manager: syncd
    operation: Update
    time: "2026-12-25T10:54:21Z"
  name: configmap-c-339b683f5f
  namespace: stored-v2-syncd
  ownerReferences:
  - apiVersion: syncd.dev/v1alpha1
    kind: Sync
    name: app
    uid: 054245cd-676a-41f9-941f-375d2c7801bd
  resourceVersion: "288"
  uid: 53d20aa5-9cea-4784-8b02-4d44b9d99897
object:
  group: ""
  kind: ConfigMap
  name: c
  namespace: stored-v2
sync: app
---
apiVersion: v1
data:
  inventory.json.gz:
    entries:
      /ConfigMap:stored-v2/c:
        file: templates/all.yaml
        manifest: v5Xx83cvj_IyMbK-
        resource: v1/configmaps
        uid: f8b83325-dfc3-47bd-99b1-fc0478e2799f
      /ConfigMap:stored-v2/canary:
        file: templates/all.yaml
        manifest: Y5wtyCnsJ8emTz4q
        resource: v1/configmaps
        uid: 9cc4a05a-bdce-4ba0-9d10-38943f5c45ba
      /ConfigMap:stored-v2/hook:
        accepted:
        - pHLgwE2X0HiicRoq
        file: templates/all.yaml
        hook: true
        manifest: k92hdazZhRhUgad8
        resource: v1/configmaps
        uid: 31c406b8-3358-4f8f-a390-8d8d4978fc19
      /PersistentVolumeClaim:stored-v2/data:
        deletion:
          declaredAt: 901eca8bb8b36303883ca96f60f6338981808979
          since: 1798196060975912023
          waiting: the data on its volume may go with it
        file: templates/data.yaml
        manifest: NUbeHmNy-qZyKUPG
        resource: v1/persistentvolumeclaims
        uid: ed44ffd2-baac-460e-91cb-e91accabdcc1
      /Secret:stored-v2/s:
        file: templates/all.yaml
        manifest: WniJKlzZE12oh3NI
        resource: v1/secrets
        uid: 8165e333-dff4-4839-8b22-1cb439cfe588
      apps/Deployment:stored-v2/web:
        accepted:
        - h_g9nu_y7_JAbp4n
        file: templates/all.yaml
        manifest: kjxHsG_3bFz6StUW
        resource: v1/deployments
        uid: 034d894e-421c-495f-a516-4fc6018e7f74
      batch/Job:stored-v2/once:
        file: templates/all.yaml
        manifest: 3OQB9VEDA1ihI_84
        outcome: Succeeded
        resource: v1/jobs
        uid: ff78cd7f-31da-4549-b1a1-21c035f4d92c
    hashKey: VkI3TEFORFBEWVZVVkNKV1hWRldTVEFJRFg=
    header:
      applied:
        digest: NzMavxjQi8OkJgb6
        recipe: '{"url":"https://git.example.com/repo.git","render":{"helm":{"releaseName":"app"}},"defaultNamespace":"stored-v2"}'
        revision: 6c288c8fd493ed2c8614ff3c93d1c056a38ea139
      hooks:
        digest: NzMavxjQi8OkJgb6
        number: 2
        outcomes:
          pre: Succeeded
          pre /ConfigMap:stored-v2/hook: Succeeded
      syncUID: 054245cd-676a-41f9-941f-375d2c7801bd
    version: 1
kind: Secret
metadata:
  annotations:
    syncd.dev/sync: stored-v2-syncd/app
  creationTimestamp: "2026-12-25T10:54:19Z"
  labels:
    app.kubernetes.io/name: syncd
    syncd.dev/inventory: 9d572e2d033a2f23b68e972a
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:inventory.json.gz: {}
      f:metadata:
        f:annotations:
          .: {}
          f:syncd.dev/sync: {}
        f:labels:
          .: {}
          f:app.kubernetes.io/name: {}
          f:syncd.dev/inventory: {}
      f:type: {}
    manager: syncd
    operation: Update
    time: "2026-12-25T10:54:21Z"
  name: syncd-inventory-9d572e2d033a2f23b68e972a-0
  namespace: stored-v2-syncd
  resourceVersion: "274"
  uid: 0eaf43d6-2069-4ab4-9fb3-a225c774bfd4
type: syncd.dev/inventory
---
apiVersion: v1
data:
  state: eyJzdG9yZWQtdjIvYXBwL2FwcCI6eyJub3ciOiIyMDI2LTEyLTI1VDEwOjU0OjE5WiIsImVudHJpZXMiOlt7ImNhbGwiOiI2NDFmNDA1MWZmZGY4ODBlYjQxZiIsInNpdGUiOiIwYjU4YTFiODZlYWQyMDM5ZjJjZiIsInBhcnRzIjpbIlJXVk5iV1JtVjJWYU1raGtUVlowVUdvelYwbz0iXSwiYW5jaG9ycyI6W3siZmllbGQiOiIzNjAyNjUxMjZjNTVjNjcyNmVhOSIsImxlYWQiOiI0YTliZDYxYWNjMDI0ZmQ4ZjU0MCJ9XX1dfX0=
kind: Secret
metadata:
  annotations:
    syncd.dev/sync: stored-v2-syncd/app
  creationTimestamp: "2026-12-25T10:54:19Z"
  labels:
    app.kubernetes.io/name: syncd
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:state: {}
      f:metadata:
        f:annotations:
          .: {}
          f:syncd.dev/sync: {}
        f:labels:
          .: {}
          f:app.kubernetes.io/name: {}
      f:type: {}
    manager: syncd
    operation: Update
    time: "2026-12-25T10:54:19Z"
  name: syncd-render-9d572e2d033a2f23b68e972a
  namespace: stored-v2-syncd
  resourceVersion: "229"
  uid: 913d2c68-a21d-476d-8233-d4d2fee496e0
type: syncd.dev/render-state
