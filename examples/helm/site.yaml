apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: site
spec:
  clusterSelector:
    matchLabels: { ring: canary }
  helmCharts:
    - repositoryURL: https://charts.example.com
      repositoryName: example
      chartName: example/site
      chartVersion: 1.0.0
      releaseName: web
      releaseNamespace: apps
      values: |
        greeting: Hello from {{ .Cluster.metadata.name }}
