apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: dns
spec:
  clusterSelector:
    matchLabels: { ring: canary }
  syncMode: ContinuousWithDriftDetection
  maxUpdate: 1
  policyRefs:
    - { kind: ConfigMap, namespace: lib, name: zones }
---
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: lib
  name: zones
  annotations:
    projectsveltos.io/template: "true"
data:
  zones.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      namespace: kube-system
      name: zones
    data:
      search: {{ .Cluster.metadata.labels.zone }}.example.com
