# What version 0.1.0 stored for a settled fleet. The profile `gated` is waiting for its health check.
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterConfiguration
metadata:
  name: sveltos--oslo
  namespace: north
  labels:
    projectsveltos.io/cluster-name: oslo
    projectsveltos.io/cluster-type: Sveltos
  ownerReferences:
    - apiVersion: config.projectsveltos.io/v1beta1
      kind: ClusterProfile
      name: dns
      uid: 2cd7188d-294f-49b7-8b2f-d53831537be6
    - apiVersion: config.projectsveltos.io/v1beta1
      kind: ClusterProfile
      name: gated
      uid: 31607bc9-991c-4c32-84a4-103dc7e9360d
  uid: bb0479a1-d3d8-4465-8d4a-6b7468c49c75
  creationTimestamp: "2026-12-01T00:00:00Z"
  generation: 1
status:
  clusterProfileResources:
    - clusterProfileName: dns
      Features:
        - featureID: Resources
          resources:
            - group: ""
              version: v1
              kind: ConfigMap
              namespace: default
              name: zones
              owner:
                kind: ConfigMap
                namespace: north
                name: zones
              ignoreForConfigurationDrift: false
              lastAppliedTime: "2026-12-01T00:00:00Z"
        - featureID: Helm
          charts:
            - repoURL: https://charts.example.com
              releaseName: web
              namespace: default
              chartVersion: "1.0.0"
              appVersion: "7"
              lastAppliedTime: "2026-12-01T00:00:00Z"
    - clusterProfileName: gated
      Features:
        - featureID: Resources
          resources:
            - group: ""
              version: v1
              kind: ConfigMap
              namespace: default
              name: gate
              owner:
                kind: ConfigMap
                namespace: north
                name: gate
              ignoreForConfigurationDrift: false
---
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: dns
  uid: 2cd7188d-294f-49b7-8b2f-d53831537be6
  creationTimestamp: "2026-12-01T00:00:00Z"
  generation: 1
  finalizers:
    - clusterprofilefinalizer.projectsveltos.io
spec:
  clusterSelector:
    matchLabels:
      ring: canary
  policyRefs:
    - kind: ConfigMap
      namespace: north
      name: zones
      deploymentType: Remote
    - kind: ConfigMap
      namespace: north
      name: backups
      deploymentType: Local
  helmCharts:
    - repositoryURL: https://charts.example.com
      repositoryName: example
      chartName: example/site
      chartVersion: "1.0.0"
      releaseName: web
      releaseNamespace: default
      helmChartAction: Install
  syncMode: Continuous
  tier: 100
  continueOnConflict: false
  stopMatchingBehavior: WithdrawPolicies
  reloader: false
status:
  matchingClusters:
    - apiVersion: lib.projectsveltos.io/v1beta1
      kind: SveltosCluster
      namespace: north
      name: oslo
---
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: gated
  uid: 31607bc9-991c-4c32-84a4-103dc7e9360d
  creationTimestamp: "2026-12-01T00:00:00Z"
  generation: 1
  finalizers:
    - clusterprofilefinalizer.projectsveltos.io
spec:
  clusterSelector:
    matchLabels:
      ring: canary
  policyRefs:
    - kind: ConfigMap
      namespace: north
      name: gate
      deploymentType: Remote
  validateHealths:
    - name: open
      featureID: Resources
      group: ""
      version: v1
      kind: ConfigMap
      labelFilters:
        - key: projectsveltos.io/reference-name
          operation: Equal
          value: gate
      script: function evaluate() return { healthy = obj.data.state == "up" } end
  syncMode: Continuous
  tier: 100
  continueOnConflict: false
  stopMatchingBehavior: WithdrawPolicies
  reloader: false
status:
  matchingClusters:
    - apiVersion: lib.projectsveltos.io/v1beta1
      kind: SveltosCluster
      namespace: north
      name: oslo
---
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterSummary
metadata:
  name: dns-sveltos-oslo
  namespace: north
  labels:
    projectsveltos.io/cluster-name: oslo
    projectsveltos.io/cluster-type: Sveltos
    projectsveltos.io/cluster-profile-name: dns
  ownerReferences:
    - apiVersion: config.projectsveltos.io/v1beta1
      kind: ClusterProfile
      name: dns
      uid: 2cd7188d-294f-49b7-8b2f-d53831537be6
  uid: 080ee0d3-8c6d-485d-8ad7-486e35ad3b60
  creationTimestamp: "2026-12-01T00:00:00Z"
  generation: 1
  finalizers:
    - clustersummaryfinalizer.projectsveltos.io
spec:
  clusterNamespace: north
  clusterName: oslo
  clusterType: Sveltos
  clusterProfileSpec:
    clusterSelector:
      matchLabels:
        ring: canary
    policyRefs:
      - kind: ConfigMap
        namespace: north
        name: zones
        deploymentType: Remote
      - kind: ConfigMap
        namespace: north
        name: backups
        deploymentType: Local
    helmCharts:
      - repositoryURL: https://charts.example.com
        repositoryName: example
        chartName: example/site
        chartVersion: "1.0.0"
        releaseName: web
        releaseNamespace: default
        helmChartAction: Install
    syncMode: Continuous
    tier: 100
    continueOnConflict: false
    stopMatchingBehavior: WithdrawPolicies
    reloader: false
status:
  dependencies: no dependencies
  featureSummaries:
    - featureID: Resources
      status: Provisioned
      hash: 52471f81756ac7dd46877b390ff7571794b91f22f81c75065b966adf19910dda
      lastAppliedTime: "2026-12-01T00:00:00Z"
    - featureID: Helm
      status: Provisioned
      hash: 52471f81756ac7dd46877b390ff75717de64a8097346f290aa8cbe24e19f4fcf
      lastAppliedTime: "2026-12-01T00:00:00Z"
  deployedGVKs:
    - featureID: Resources
      deployedGroupVersionKind:
        - ConfigMap.v1.
  helmReleaseSummaries:
    - releaseName: web
      releaseNamespace: default
      status: Managing
      valuesHash: 4234b18d548d88f38aba4a954c7a5d4e
---
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterSummary
metadata:
  name: gated-sveltos-oslo
  namespace: north
  labels:
    projectsveltos.io/cluster-name: oslo
    projectsveltos.io/cluster-type: Sveltos
    projectsveltos.io/cluster-profile-name: gated
  ownerReferences:
    - apiVersion: config.projectsveltos.io/v1beta1
      kind: ClusterProfile
      name: gated
      uid: 31607bc9-991c-4c32-84a4-103dc7e9360d
  uid: 51e6a2f0-71ca-4d59-8d38-cd7ab2fa5644
  creationTimestamp: "2026-12-01T00:00:00Z"
  generation: 1
  finalizers:
    - clustersummaryfinalizer.projectsveltos.io
spec:
  clusterNamespace: north
  clusterName: oslo
  clusterType: Sveltos
  clusterProfileSpec:
    clusterSelector:
      matchLabels:
        ring: canary
    policyRefs:
      - kind: ConfigMap
        namespace: north
        name: gate
        deploymentType: Remote
    validateHealths:
      - name: open
        featureID: Resources
        group: ""
        version: v1
        kind: ConfigMap
        labelFilters:
          - key: projectsveltos.io/reference-name
            operation: Equal
            value: gate
        script: function evaluate() return { healthy = obj.data.state == "up" } end
    syncMode: Continuous
    tier: 100
    continueOnConflict: false
    stopMatchingBehavior: WithdrawPolicies
    reloader: false
status:
  dependencies: no dependencies
  featureSummaries:
    - featureID: Resources
      status: Failed
      hash: 308e2842cfc95221d7edcb061178cffb2e890c40a640301413495af561e4f965
      failureMessage: "Health check open: ConfigMap default/gate is not healthy"
  deployedGVKs:
    - featureID: Resources
      deployedGroupVersionKind:
        - ConfigMap.v1.
---
apiVersion: lib.projectsveltos.io/v1beta1
kind: SveltosCluster
metadata:
  name: oslo
  namespace: north
  labels:
    ring: canary
  uid: c5ab9699-09f1-4e5f-8c6b-2b819dbed634
  creationTimestamp: "2026-12-01T00:00:00Z"
  generation: 1
spec:
  consecutiveFailureThreshold: 3
status:
  ready: true
  connectionStatus: Healthy
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: backups
  namespace: north
  uid: 8faafada-3ffd-4c7c-8a2c-e7e830fdcf67
  creationTimestamp: "2026-12-01T00:00:00Z"
data:
  all.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      namespace: north
      name: oslo-backups
    data:
      every: day
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: gate
  namespace: north
  uid: 87852385-10da-4393-8f1c-192a0296ee97
  creationTimestamp: "2026-12-01T00:00:00Z"
data:
  all.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      namespace: default
      name: gate
    data:
      state: down
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: oslo-backups
  namespace: north
  labels:
    projectsveltos.io/reference-kind: ConfigMap
    projectsveltos.io/reference-namespace: north
    projectsveltos.io/reference-name: backups
    projectsveltos.io/reason: Resources
  annotations:
    projectsveltos.io/hash: sha256:69443d3dfdc81cdf9d3ce2df2569c5324bfa8b50ee0b73cc133248e0b84e7af2
    projectsveltos.io/owner-tier: "100"
    projectsveltos.io/owner-kind: ClusterProfile
    projectsveltos.io/owner-name: dns
    projectsveltos.io/clustersummary: sveltos-north-oslo
    kube-reckon/for-cluster: Sveltos north/oslo
  uid: 2d42935e-df49-4e9d-812a-e8278e760a76
  creationTimestamp: "2026-12-01T00:00:00Z"
data:
  every: day
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: zones
  namespace: north
  uid: eb92d6cc-b1a8-401c-8a6c-c3ad1acc1413
  creationTimestamp: "2026-12-01T00:00:00Z"
data:
  all.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      namespace: default
      name: zones
    data:
      zone: a
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: gate
  namespace: default
  labels:
    projectsveltos.io/reference-kind: ConfigMap
    projectsveltos.io/reference-namespace: north
    projectsveltos.io/reference-name: gate
    projectsveltos.io/reason: Resources
  uid: 1cc53950-fec4-4018-8f32-2903fff42423
  creationTimestamp: "2026-12-01T00:00:00Z"
  annotations:
    projectsveltos.io/hash: sha256:d57df95b67c5bd0276668bdb5cee064f561c1351ef50ee61f199a017cecc737c
    projectsveltos.io/owner-tier: "100"
    projectsveltos.io/owner-kind: ClusterProfile
    projectsveltos.io/owner-name: gated
    kube-reckon/cluster: north/oslo
data:
  state: down
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: web
  namespace: default
  labels:
    app.kubernetes.io/managed-by: Helm
  uid: 639302a0-7acf-4b71-8e62-77d5a1444bbb
  creationTimestamp: "2026-12-01T00:00:00Z"
  annotations:
    meta.helm.sh/release-name: web
    meta.helm.sh/release-namespace: default
    kube-reckon/cluster: north/oslo
data:
  version: "1.0.0"
  values: "{}"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: zones
  namespace: default
  labels:
    projectsveltos.io/reference-kind: ConfigMap
    projectsveltos.io/reference-namespace: north
    projectsveltos.io/reference-name: zones
    projectsveltos.io/reason: Resources
  uid: a0d8a5ea-57c5-4458-8a87-82774ee6395c
  creationTimestamp: "2026-12-01T00:00:00Z"
  annotations:
    projectsveltos.io/hash: sha256:97e148d4290e5e706b84f0b94bea630d0929a63be6d38b3b93a24ef3b83eeb34
    projectsveltos.io/owner-tier: "100"
    projectsveltos.io/owner-kind: ClusterProfile
    projectsveltos.io/owner-name: dns
    kube-reckon/cluster: north/oslo
data:
  zone: a
---
apiVersion: v1
kind: Secret
metadata:
  name: sh.helm.release.v1.web.v1
  namespace: default
  labels:
    projectsveltos.io/owner-kind: ClusterProfile
    projectsveltos.io/owner-name: dns
    kube-reckon/owner-namespace: ""
    projectsveltos.io/owner-tier: "100"
    kube-reckon/hash: 4234b18d548d88f38aba4a954c7a5d4e
    kube-reckon/revision: "1"
    owner: helm
    name: web
    status: deployed
    version: "1"
  uid: 3c01760f-1de9-45ec-895e-51dd8e18bf35
  creationTimestamp: "2026-12-01T00:00:00Z"
  annotations:
    kube-reckon/cluster: north/oslo
type: helm.sh/release.v1
data:
  release: SDRzSUFBQUFBQUFBQTAyT3dXckRNQkJFZjBYTVdRcVNEeTNzdGVmZVNnOUJVRGF4M0lyYWF4SEpEc0g0MzRQY3hCVDJzUFBZblprRndrTUE0UnBPMEp2SWljK1Z0S0hqcVMvUW1NTWx4MUZBVGlOS040SVc1TUpseXR0WjZzZGJhS0hSY3k1ZnV5WTB0bmt4cmpIV2ZWaEwyeHl4YXB4LytGS3F5UkFLdDF5NDdvOGVPWmJ3UHhMdVlBOFdHcHpTNXc1ZnNWYWZVYnI0RFZwV2pZRWxkaUVYRUl3eFhqakZ4em1wMlhuNWpkS1NldHMrM2psNWVXYVRGNlZxT0tsck9IbloyZng4OTM4ZFBEYksvUlJ5aGN0YUNkWTdxTGduNlVNQkFBQT0=
