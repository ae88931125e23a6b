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
  creationTimestamp: "2026-12-25T07:36:53Z"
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
    time: "2026-12-25T07:36:55Z"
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
    time: "2026-12-25T07:36:55Z"
  name: c
  namespace: stored-v1
  resourceVersion: "287"
  uid: 37d103ae-56b3-4503-a38d-e6bb9ce601cc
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
  creationTimestamp: "2026-12-25T07:36:53Z"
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
    time: "2026-12-25T07:36:53Z"
  name: canary
  namespace: stored-v1
  resourceVersion: "237"
  uid: b8f7a7cc-c745-4802-b514-c20aa40fba4d
---
apiVersion: v1
data:
  password: ZVlUQkxhVmE4REE1YUpueXppZmE=
kind: Secret
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"v1","kind":"Secret","metadata":{"annotations":{},"name":"s","namespace":"stored-v1"},"stringData":{"password":""}}
    syncd.dev/owner: stored-v1-syncd/app:/Secret:stored-v1/s
  creationTimestamp: "2026-12-25T07:36:53Z"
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
    time: "2026-12-25T07:36:53Z"
  name: s
  namespace: stored-v1
  resourceVersion: "238"
  uid: 68668a02-1ba3-4424-bf06-af255e5be055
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
  creationTimestamp: "2026-12-25T07:36:53Z"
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
    time: "2026-12-25T07:36:53Z"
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
    time: "2026-12-25T07:36:53Z"
  name: web
  namespace: stored-v1
  resourceVersion: "252"
  uid: 30f4f826-5814-49ca-977d-9db62868b948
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
  - lastTransitionTime: "2026-12-25T07:36:53Z"
    lastUpdateTime: "2026-12-25T07:36:53Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-25T07:36:53Z"
    lastUpdateTime: "2026-12-25T07:36:53Z"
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
  creationTimestamp: "2026-12-25T07:36:53Z"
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
    time: "2026-12-25T07:36:53Z"
  name: data
  namespace: stored-v1
  resourceVersion: "239"
  uid: 518d5eb3-a8a2-48e6-8d7c-dd720b1fab30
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
    syncd.dev/holds: '[{"object":{"group":"","kind":"ConfigMap","namespace":"stored-v1","name":"c"},"reason":"recorded","since":"2026-12-25T07:36:55Z","until":"2126-12-01T07:36:55Z"}]'
    syncd.dev/refresh: "1798184214915641448"
  creationTimestamp: "2026-12-25T07:36:52Z"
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
    time: "2026-12-25T07:36:52Z"
  - apiVersion: syncd.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:syncd.dev/refresh: {}
    manager: test
    operation: Update
    time: "2026-12-25T07:36:54Z"
  - apiVersion: syncd.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:syncd.dev/holds: {}
    manager: syncd-cli
    operation: Update
    time: "2026-12-25T07:36:55Z"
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
    time: "2026-12-25T07:36:56Z"
  name: app
  namespace: stored-v1-syncd
  resourceVersion: "290"
  uid: fabac815-15cd-409c-83e6-d51a254af13f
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
  appliedRevision: ec647507960a14e272ec68ab385c197546510ab2
  conditions:
  - lastTransitionTime: "2026-12-25T07:36:55Z"
    message: applied ec64750; `syncd approve` would release 1 deletion
    observedGeneration: 1
    reason: Applied
    status: "True"
    type: Synced
  - lastTransitionTime: "2026-12-25T07:36:55Z"
    message: every applied object is healthy
    observedGeneration: 1
    reason: Healthy
    status: "True"
    type: Healthy
  - lastTransitionTime: "2026-12-25T07:36:55Z"
    message: applied ec64750; `syncd approve` would release 1 deletion
    observedGeneration: 1
    reason: Applied
    status: "True"
    type: Ready
  drift:
    open: 1
  lastRefresh: "1798184214915641448"
  objects: 5
  observedGeneration: 1
  prune:
    digest: dddb7b74e27177e5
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
  revision: ec647507960a14e272ec68ab385c197546510ab2
---
apiVersion: syncd.dev/v1alpha1
episodes:
- at: "2026-12-25T07:36:55.264898Z"
  by: kubectl-edit
  count: 1
  fields:
  - change: Changed
    git: git
    live: held
    path: data.a
  generated: true
  heldUntil: "2126-12-01T07:36:55Z"
  id: ssdqjrwas3
  message: recorded
  origin: templates/all.yaml:6
  revision: ec647507960a14e272ec68ab385c197546510ab2
  state: Held
  type: Modified
- at: "2026-12-25T07:36:55.043635Z"
  by: kubectl-edit
  count: 2
  fields:
  - change: Changed
    git: git
    live: hand
    path: data.a
  firstAt: "2026-12-25T07:36:55.030651Z"
  generated: true
  id: fhw5ekgl24
  origin: templates/all.yaml:6
  repairedAt: "2026-12-25T07:36:55.047697Z"
  revision: ec647507960a14e272ec68ab385c197546510ab2
  state: Repaired
  type: Modified
headline:
  at: "2026-12-25T07:36:55.264898Z"
  by: kubectl-edit
  changed: data.a
  count: 1
  state: Held
kind: DriftReport
metadata:
  creationTimestamp: "2026-12-25T07:36:55Z"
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
          k:{"uid":"fabac815-15cd-409c-83e6-d51a254af13f"}: {}
      f:object:
        .: {}
        f:group: {}
        f:kind: {}
        f:name: {}
        f:namespace: {}
      f:sync: {}
    manager: syncd
    operation: Update
    time: "2026-12-25T07:36:55Z"
  name: configmap-c-30898c8d9e
  namespace: stored-v1-syncd
  ownerReferences:
  - apiVersion: syncd.dev/v1alpha1
    kind: Sync
    name: app
    uid: fabac815-15cd-409c-83e6-d51a254af13f
  resourceVersion: "288"
  uid: fbc9e7a2-1f64-4559-b263-b2673e96bcb9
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
        manifest: KH0HtRoTIcWcijXR
        resource: v1/configmaps
        uid: 37d103ae-56b3-4503-a38d-e6bb9ce601cc
      /ConfigMap:stored-v1/canary:
        manifest: sVEzvG69-LOWYYUJ
        resource: v1/configmaps
        uid: b8f7a7cc-c745-4802-b514-c20aa40fba4d
      /ConfigMap:stored-v1/hook:
        accepted:
        - O_GLnM897ZuVnCjy
        hook: true
        manifest: 5amAPE43q4hA8NHD
        resource: v1/configmaps
        uid: b84ac565-f7e5-477e-9f99-ca396a6bd46d
      /PersistentVolumeClaim:stored-v1/data:
        deletion:
          declaredAt: 0817cddd2258ed1915e720277667e222d55d4890
          since: 1798184214942652439
          waiting: the data on its volume may go with it
        manifest: AaRxULN_dtGRr4si
        resource: v1/persistentvolumeclaims
        uid: 518d5eb3-a8a2-48e6-8d7c-dd720b1fab30
      /Secret:stored-v1/s:
        manifest: 6_FsN68f0HmTQy5C
        resource: v1/secrets
        uid: 68668a02-1ba3-4424-bf06-af255e5be055
      apps/Deployment:stored-v1/web:
        accepted:
        - igIDkK870tlHRbOs
        manifest: 94hmVEEITtGF2wol
        resource: v1/deployments
        uid: 30f4f826-5814-49ca-977d-9db62868b948
      batch/Job:stored-v1/once:
        manifest: E1qpve7xm3Rld-oc
        outcome: Succeeded
        resource: v1/jobs
        uid: 334937ae-fa68-491a-9f14-4e2277193ce7
    hashKey: SDZHTEtXVTNVSVdVNksyNkRDRzZNTUZGR0Y=
    header:
      applied:
        digest: RltgVROARSYewjd8
        recipe: '{"url":"https://git.example.com/repo.git","render":{"helm":{"releaseName":"app"}},"defaultNamespace":"stored-v1"}'
        revision: ec647507960a14e272ec68ab385c197546510ab2
      hooks:
        digest: RltgVROARSYewjd8
        number: 2
        outcomes:
          pre: Succeeded
          pre /ConfigMap:stored-v1/hook: Succeeded
      syncUID: fabac815-15cd-409c-83e6-d51a254af13f
    version: 1
kind: Secret
metadata:
  annotations:
    syncd.dev/sync: stored-v1-syncd/app
  creationTimestamp: "2026-12-25T07:36:53Z"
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
    time: "2026-12-25T07:36:54Z"
  name: syncd-inventory-3588e4cccc827e588a67f264-0
  namespace: stored-v1-syncd
  resourceVersion: "274"
  uid: 42ab3804-b633-4a62-b82b-6834eff48c3b
type: syncd.dev/inventory
---
apiVersion: v1
data:
  state: eyJzdG9yZWQtdjEvYXBwL2FwcCI6eyJub3ciOiIyMDI2LTEyLTI1VDA3OjM2OjUzWiIsImVudHJpZXMiOlt7ImNhbGwiOiI2NDFmNDA1MWZmZGY4ODBlYjQxZiIsInNpdGUiOiIwYjU4YTFiODZlYWQyMDM5ZjJjZiIsInBhcnRzIjpbIlpWbFVRa3hoVm1FNFJFRTFZVXB1ZVhwcFptRT0iXSwiYW5jaG9ycyI6W3siZmllbGQiOiIzNjAyNjUxMjZjNTVjNjcyNmVhOSIsImxlYWQiOiI0YTliZDYxYWNjMDI0ZmQ4ZjU0MCJ9XX1dfX0=
kind: Secret
metadata:
  annotations:
    syncd.dev/sync: stored-v1-syncd/app
  creationTimestamp: "2026-12-25T07:36:53Z"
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
    time: "2026-12-25T07:36:53Z"
  name: syncd-render-3588e4cccc827e588a67f264
  namespace: stored-v1-syncd
  resourceVersion: "229"
  uid: f5e5b1a6-12e7-4aeb-b756-bd8a78d2a251
type: syncd.dev/render-state
