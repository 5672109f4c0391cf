# Three clusters. A plan needs no kubeconfigs for them.
apiVersion: lib.projectsveltos.io/v1beta1
kind: SveltosCluster
metadata: { namespace: north, name: oslo, labels: { ring: canary, zone: no-1 } }
---
apiVersion: lib.projectsveltos.io/v1beta1
kind: SveltosCluster
metadata: { namespace: north, name: riga, labels: { ring: canary, zone: lv-1 } }
---
apiVersion: lib.projectsveltos.io/v1beta1
kind: SveltosCluster
metadata: { namespace: south, name: porto, labels: { ring: stable, zone: pt-1 } }
