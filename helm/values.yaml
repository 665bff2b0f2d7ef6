# docs/deployment.md explains these. values-amd.yaml, values-intel.yaml and values-cpu.yaml go on top.

image:
  # Where you pushed the image built from the Dockerfile.
  repository: clserve
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

# Ignored while autoscaling is on.
replicas: 1

gpu:
  # The device plugin's resource. Pods tolerate a taint of the same name.
  resource: nvidia.com/gpu
  # For each replica. With 0, kernels run on the CPU.
  count: 1

# For each replica. cpu is a request; memory is both request and limit, in Mi or Gi, and the
# server's budgets follow from it.
cpu: 2
memory: 16Gi

auth:
  # Tenant: key. An empty key is generated, and so is one for "default" if no tenant is named.
  # A line "call KEY" is a key that can only call functions.
  keys: {}
  # In place of keys: a Secret with an entry for each tenant, which holds one key on each line.
  existingSecret: ""

cluster:
  # In place of a generated one: a Secret whose entry "secret" signs calls between replicas.
  existingSecret: ""

# The files of the functions folder, by name, for all replicas and read-only:
#   --set-file 'functions.saxpy\.yaml=examples/saxpy.yaml' --set-file 'functions.saxpy\.cl=examples/saxpy.cl'
# An entry may also be a function itself. Quote names such as "N" and "y" there, which Helm takes
# for false and true.
functions: {}
# In place of functions: a volume that all replicas share, and on which PUT can publish, such as
# {persistentVolumeClaim: {claimName: functions}}. The claim must be ReadWriteMany.
functionsVolume: {}

# Any of the server's settings, such as clserve.limits.max-timeout: 10m
settings: {}
# More environment variables, as in a container's spec.
env: []

shutdown:
  # A replica that is told to stop serves on until the Service has dropped it,
  leaveSeconds: 5
  # and then accepted work has this long to finish. With persistence, jobs go on in the next pod.
  drainSeconds: 30

# How many replicas a rollout, or the draining of nodes, may stop at once: a number or a percentage.
maxUnavailable: 1

# Such as nvidia, where that is not the nodes' default runtime.
runtimeClassName: ""
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
# One without a labelSelector spreads this release's replicas.
topologySpreadConstraints: []
# The groups that own the GPU's device files on the nodes, if others may not open those.
supplementalGroups: []
podAnnotations: {}
podLabels: {}

service:
  type: ClusterIP
  port: 8080
  annotations: {}

# A volume for each replica's jobs, stored programs and compiled binaries, so that they outlive its
# pod. This makes a StatefulSet.
persistence:
  enabled: false
  # Jobs may take a third of memory, and binaries 2Gi.
  size: 10Gi
  # Empty means the cluster's default.
  storageClass: ""

ingress:
  enabled: false
  className: ""
  host: ""
  tlsSecret: ""
  # For ingress-nginx: stream large bodies both ways, and wait as long as a build, a queue and a
  # kernel may take. Other controllers need their own.
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: 8g
    nginx.ingress.kubernetes.io/proxy-request-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-read-timeout: "4200"
    nginx.ingress.kubernetes.io/proxy-send-timeout: "4200"

# Replicas may always reach each other and DNS.
networkPolicy:
  enabled: false
  # Who may call the API, as NetworkPolicy peers. Add your ingress controller's namespace.
  clients:
    - podSelector: {}
  # Who may reach /actuator, which needs no key.
  monitors:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: monitoring
  # More egress rules, for an OIDC issuer or a trace collector.
  egress: []

# These two need the Prometheus Operator. Give them the labels that your Prometheus selects.
serviceMonitor:
  enabled: false
  interval: 15s
  labels: {}
alerts:
  enabled: false
  labels: {}

# A ConfigMap for Grafana's sidecar.
dashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"

autoscaling:
  # none; hpa, which needs an adapter that serves clserve_queue_depth as a pod metric; or keda.
  mode: none
  minReplicas: 1
  maxReplicas: 4
  # Waiting executions for each replica.
  queueDepth: 4
  # A replica's buffers end with it, and its jobs end or wait, so replicas are removed slowly.
  scaleDownSeconds: 600
  # For keda: a Prometheus that scrapes the ServiceMonitor.
  prometheusUrl: ""
