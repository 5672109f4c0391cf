# Meter Deployments and StatefulSets in the namespaces that are billed, in records of 30 days.
apiVersion: usage.open-control-plane.io/v1alpha1
kind: UsageServiceConfig
metadata:
  name: usage
spec:
  resourcesToTrack:
    - group: apps
      version: v1
      kind: Deployment
      resourceUsagePeriod: 720h
      selector:
        namespace:
          selector:
            matchLabels:
              billing.example/metered: "true"
      traits:
        replicas:
          path: .resource.spec.replicas
        team:
          path: .namespace.metadata.labels.billing\.example/team
    - group: apps
      version: v1
      kind: StatefulSet
      resourceUsagePeriod: 720h
      traits:
        storage:
          path: .resource.spec.volumeClaimTemplates[0].spec.resources.requests.storage
        team:
          path: .namespace.metadata.labels.billing\.example/team
