track:
  - apiVersion: apps/v1
    kind: Deployment
    references:
      - path: spec.template.spec.volumes.configMap
        apiVersion: v1
        kind: ConfigMap
