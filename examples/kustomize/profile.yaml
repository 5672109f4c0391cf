# Its ConfigMap is made from the folder tree.
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: motd
spec:
  clusterSelector:
    matchLabels: { ring: canary }
  maxUpdate: 1
  kustomizationRefs:
    - kind: ConfigMap
      namespace: lib
      name: motd
      path: overlays/canary
      targetNamespace: eng
      values:
        Zone: "{{ .Cluster.metadata.labels.zone }}"
