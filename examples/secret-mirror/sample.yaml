apiVersion: example.dev/v1
kind: SecretMirror
metadata: { name: registry }
spec:
  source: { namespace: default, name: registry }
  namespaceSelector: { matchLabels: { team: web } }
---
apiVersion: v1
kind: Secret
metadata: { namespace: default, name: registry }
stringData: { token: first }
---
apiVersion: v1
kind: Namespace
metadata: { name: shop, labels: { team: web } }
---
apiVersion: v1
kind: Namespace
metadata: { name: lab }
