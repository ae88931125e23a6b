---
apiVersion: v1
data:
  a: held
kind: ConfigMap
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"v1","data":{"a":"git"},"kind":"ConfigMap","metadata":{"annotations":{},"name":"c","namespace":"stored-v1"}}
    syncd.dev/owner: stored-v1-syncd/app:/ConfigMap:stored-v1/c
  creationTimestamp: "2026-12-25T07:49:21Z"
  labels:
    syncd.dev/managed: "133"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:a: {}
    manager: kubectl-edit
    operation: Update
    time: "2026-12-25T07:49:22Z"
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
    time: "2026-12-25T07:49:22Z"
  name: c
  namespace: stored-v1
  resourceVersion: "286"
  uid: 7f30f1f8-af09-4370-b338-97b195f8b3d3
---
apiVersion: v1
data:
  key: git
kind: ConfigMap
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"v1","data":{"key":"git"},"kind":"ConfigMap","metadata":{"annotations":{},"name":"canary","namespace":"stored-v1"}}
    syncd.dev/owner: stored-v1-syncd/app:/ConfigMap:stored-v1/canary
  creationTimestamp: "2026-12-25T07:49:21Z"
  labels:
    syncd.dev/managed: "133"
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
    time: "2026-12-25T07:49:21Z"
  name: canary
  namespace: stored-v1
  resourceVersion: "237"
  uid: c61a4cb0-7885-4bd8-a523-4ab43a0fea8f
---
apiVersion: v1
data:
  password: OGQ0VEVORGRCMmtFMTFpS2ZVV3o=
kind: Secret
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"v1","kind":"Secret","metadata":{"annotations":{},"name":"s","namespace":"stored-v1"},"stringData":{"password":""}}
    syncd.dev/owner: stored-v1-syncd/app:/Secret:stored-v1/s
  creationTimestamp: "2026-12-25T07:49:21Z"
  labels:
    syncd.dev/managed: "133"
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
    time: "2026-12-25T07:49:21Z"
  name: s
  namespace: stored-v1
  resourceVersion: "238"
  uid: 197864b6-7f42-4018-9afc-b6be994e7e7e
type: Opaque
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: "1"
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"apps/v1","kind":"Deployment","metadata":{"annotations":{},"name":"web","namespace":"stored-v1"},"spec":{"replicas":0,"selector":{"matchLabels":{"app":"web"}},"template":{"metadata":{"labels":{"app":"web"}},"spec":{"containers":[{"image":"web:1","name":"web","resources":{"limits":{"cpu":"2000m"}}}]}}}}
    syncd.dev/owner: stored-v1-syncd/app:apps/Deployment:stored-v1/web
  creationTimestamp: "2026-12-25T07:49:21Z"
  generation: 1
  labels:
    syncd.dev/managed: "133"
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
    time: "2026-12-25T07:49:21Z"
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
    time: "2026-12-25T07:49:21Z"
  name: web
  namespace: stored-v1
  resourceVersion: "251"
  uid: 72e35cd9-d62a-4f0b-9aa8-ca37e133511c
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
  - lastTransitionTime: "2026-12-25T07:49:21Z"
    lastUpdateTime: "2026-12-25T07:49:21Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-25T07:49:21Z"
    lastUpdateTime: "2026-12-25T07:49:21Z"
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
      {"apiVersion":"v1","kind":"PersistentVolumeClaim","metadata":{"annotations":{},"name":"data","namespace":"stored-v1"},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}}}}
    syncd.dev/owner: stored-v1-syncd/app:/PersistentVolumeClaim:stored-v1/data
  creationTimestamp: "2026-12-25T07:49:21Z"
  finalizers:
  - kubernetes.io/pvc-protection
  labels:
    syncd.dev/managed: "133"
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
    time: "2026-12-25T07:49:21Z"
  name: data
  namespace: stored-v1
  resourceVersion: "239"
  uid: e2b4d865-a8af-4a8b-8116-3695b56366d2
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
    syncd.dev/holds: '[{"object":{"group":"","kind":"ConfigMap","namespace":"stored-v1","name":"c"},"reason":"recorded","since":"2026-12-25T07:49:22Z","until":"2126-12-01T07:49:22Z"}]'
    syncd.dev/refresh: "1798184962306652304"
  creationTimestamp: "2026-12-25T07:49:19Z"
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
    time: "2026-12-25T07:49:19Z"
  - apiVersion: syncd.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:syncd.dev/holds: {}
    manager: syncd-cli
    operation: Update
    time: "2026-12-25T07:49:22Z"
  - apiVersion: syncd.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:syncd.dev/refresh: {}
    manager: test
    operation: Update
    time: "2026-12-25T07:49:22Z"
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
    time: "2026-12-25T07:49:23Z"
  name: app
  namespace: stored-v1-syncd
  resourceVersion: "289"
  uid: d59e62c9-f628-44de-8ca3-2313a5f58552
spec:
  defaultNamespace: stored-v1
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
  appliedRevision: 513e4a68a4739a0402903e866f424f4b32c71182
  conditions:
  - lastTransitionTime: "2026-12-25T07:49:22Z"
    message: applied 513e4a6; `syncd approve` would release 1 deletion
    observedGeneration: 1
    reason: Applied
    status: "True"
    type: Synced
  - lastTransitionTime: "2026-12-25T07:49:22Z"
    message: every applied object is healthy
    observedGeneration: 1
    reason: Healthy
    status: "True"
    type: Healthy
  - lastTransitionTime: "2026-12-25T07:49:22Z"
    message: applied 513e4a6; `syncd approve` would release 1 deletion
    observedGeneration: 1
    reason: Applied
    status: "True"
    type: Ready
  drift:
    open: 1
  lastRefresh: "1798184962306652304"
  objects: 5
  observedGeneration: 1
  prune:
    digest: 82a5cccd39d841ac
    waiting:
    - object:
        group: ""
        kind: PersistentVolumeClaim
        name: data
        namespace: stored-v1
      reason: the data on its volume may go with it
    waitingCount: 1
    waitingKinds:
      PersistentVolumeClaim: 1
  revision: 513e4a68a4739a0402903e866f424f4b32c71182
---
apiVersion: syncd.dev/v1alpha1
episodes:
- at: "2026-12-25T07:49:22.741233Z"
  by: kubectl-edit
  count: 1
  fields:
  - change: Changed
    git: git
    live: held
    path: data.a
  generated: true
  heldUntil: "2126-12-01T07:49:22Z"
  id: tjc7jfgybr
  message: recorded
  origin: templates/all.yaml:6
  revision: 513e4a68a4739a0402903e866f424f4b32c71182
  state: Held
  type: Modified
- at: "2026-12-25T07:49:22.523978Z"
  by: kubectl-edit
  count: 2
  fields:
  - change: Changed
    git: git
    live: hand
    path: data.a
  firstAt: "2026-12-25T07:49:22.510378Z"
  generated: true
  id: kpcjhtnyox
  origin: templates/all.yaml:6
  repairedAt: "2026-12-25T07:49:22.527159Z"
  revision: 513e4a68a4739a0402903e866f424f4b32c71182
  state: Repaired
  type: Modified
headline:
  at: "2026-12-25T07:49:22.741233Z"
  by: kubectl-edit
  changed: data.a
  count: 1
  state: Held
kind: DriftReport
metadata:
  creationTimestamp: "2026-12-25T07:49:22Z"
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
          k:{"uid":"d59e62c9-f628-44de-8ca3-2313a5f58552"}: {}
      f:object:
        .: {}
        f:group: {}
        f:kind: {}
        f:name: {}
        f:namespace: {}
      f:sync: {}
    manager: syncd
    operation: Update
    time: "2026-12-25T07:49:22Z"
  name: configmap-c-30898c8d9e
  namespace: stored-v1-syncd
  ownerReferences:
  - apiVersion: syncd.dev/v1alpha1
    kind: Sync
    name: app
    uid: d59e62c9-f628-44de-8ca3-2313a5f58552
  resourceVersion: "287"
  uid: ae6cff2d-53b6-4730-9299-881e9f53ca87
object:
  group: ""
  kind: ConfigMap
  name: c
  namespace: stored-v1
sync: app
---
apiVersion: v1
data:
  inventory.json.gz:
    entries:
      /ConfigMap:stored-v1/c:
        file: templates/all.yaml
        manifest: 1VWqtCv_zBDmXIIV
        resource: v1/configmaps
        uid: 7f30f1f8-af09-4370-b338-97b195f8b3d3
      /ConfigMap:stored-v1/canary:
        file: templates/all.yaml
        manifest: rpmQ5PozEe6bEZfj
        resource: v1/configmaps
        uid: c61a4cb0-7885-4bd8-a523-4ab43a0fea8f
      /ConfigMap:stored-v1/hook:
        accepted:
        - vmI8i7U0y2l4tzgV
        file: templates/all.yaml
        hook: true
        manifest: h2Ww2f_QwK68hUNg
        resource: v1/configmaps
        uid: 9293bc07-6b51-4168-9611-0e42bafb72b7
      /PersistentVolumeClaim:stored-v1/data:
        deletion:
          declaredAt: 6d0c2036ddbe02b73bfb82f7abf708c14139200b
          since: 1798184962353487244
          waiting: the data on its volume may go with it
        file: templates/data.yaml
        manifest: u0Gas5m1DOc9j1Kg
        resource: v1/persistentvolumeclaims
        uid: e2b4d865-a8af-4a8b-8116-3695b56366d2
      /Secret:stored-v1/s:
        file: templates/all.yaml
        manifest: RTuPc5TRQebFlBd5
        resource: v1/secrets
        uid: 197864b6-7f42-4018-9afc-b6be994e7e7e
      apps/Deployment:stored-v1/web:
        accepted:
        - UMAcUbX26hQrSgUx
        file: templates/all.yaml
        manifest: 1CSB1ncIHdiUy6_L
        resource: v1/deployments
        uid: 72e35cd9-d62a-4f0b-9aa8-ca37e133511c
      batch/Job:stored-v1/once:
        file: templates/all.yaml
        manifest: 2qVpBfNm9ivkzMHz
        outcome: Succeeded
        resource: v1/jobs
        uid: ce264dcd-ac4d-4a8f-bf11-1003640fe9a3
    hashKey: RFJKRkdCR01WUFNDNFVBNVpHRk5QT0VVRDc=
    header:
      applied:
        digest: I34WcQGbLwk0sTDE
        recipe: '{"url":"https://git.example.com/repo.git","render":{"helm":{"releaseName":"app"}},"defaultNamespace":"stored-v1"}'
        revision: 513e4a68a4739a0402903e866f424f4b32c71182
      hooks:
        digest: I34WcQGbLwk0sTDE
        number: 2
        outcomes:
          pre: Succeeded
          pre /ConfigMap:stored-v1/hook: Succeeded
      syncUID: d59e62c9-f628-44de-8ca3-2313a5f58552
    version: 1
kind: Secret
metadata:
  annotations:
    syncd.dev/sync: stored-v1-syncd/app
  creationTimestamp: "2026-12-25T07:49:21Z"
  labels:
    app.kubernetes.io/name: syncd
    syncd.dev/inventory: 3588e4cccc827e588a67f264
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
    time: "2026-12-25T07:49:22Z"
  name: syncd-inventory-3588e4cccc827e588a67f264-0
  namespace: stored-v1-syncd
  resourceVersion: "273"
  uid: ffe699ad-a9ff-4ae6-80c5-94568dc2b92a
type: syncd.dev/inventory
---
apiVersion: v1
data:
  state: eyJzdG9yZWQtdjEvYXBwL2FwcCI6eyJub3ciOiIyMDI2LTEyLTI1VDA3OjQ5OjIxWiIsImVudHJpZXMiOlt7ImNhbGwiOiI2NDFmNDA1MWZmZGY4ODBlYjQxZiIsInNpdGUiOiIwYjU4YTFiODZlYWQyMDM5ZjJjZiIsInBhcnRzIjpbIk9HUTBWRVZPUkdSQ01tdEZNVEZwUzJaVlYzbz0iXSwiYW5jaG9ycyI6W3siZmllbGQiOiIzNjAyNjUxMjZjNTVjNjcyNmVhOSIsImxlYWQiOiI0YTliZDYxYWNjMDI0ZmQ4ZjU0MCJ9XX1dfX0=
kind: Secret
metadata:
  annotations:
    syncd.dev/sync: stored-v1-syncd/app
  creationTimestamp: "2026-12-25T07:49:21Z"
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
    time: "2026-12-25T07:49:21Z"
  name: syncd-render-3588e4cccc827e588a67f264
  namespace: stored-v1-syncd
  resourceVersion: "229"
  uid: 901ef6b2-8443-48fe-9c06-6a968b7b4f57
type: syncd.dev/render-state
