apiVersion: example.dev/v1
kind: WebApp
metadata: { namespace: default, name: shop }
spec: { image: registry.example/shop:1, replicas: 2, secretName: database }
---
apiVersion: v1
kind: Secret
metadata: { namespace: default, name: database }
stringData: { PASSWORD: first }
