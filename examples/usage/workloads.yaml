apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels:
    billing.example/metered: "true"
    billing.example/team: storefront
---
apiVersion: v1
kind: Namespace
metadata:
  name: reports
  labels:
    billing.example/metered: "true"
    billing.example/team: finance
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
  namespace: shop
spec:
  replicas: 3
  selector:
    matchLabels: { app: api }
  template:
    metadata:
      labels: { app: api }
    spec:
      containers:
        - name: api
          image: registry.example/shop/api:4.2.0
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: postgres
  namespace: shop
spec:
  serviceName: postgres
  selector:
    matchLabels: { app: postgres }
  template:
    metadata:
      labels: { app: postgres }
    spec:
      containers:
        - name: postgres
          image: postgres:17
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 200Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: importer
  namespace: reports
spec:
  replicas: 1
  selector:
    matchLabels: { app: importer }
  template:
    metadata:
      labels: { app: importer }
    spec:
      containers:
        - name: importer
          image: registry.example/reports/importer:1.9.3
---
# Its namespace has no billing label, so it is not metered.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: playground
  namespace: sandbox
spec:
  replicas: 1
  selector:
    matchLabels: { app: playground }
  template:
    metadata:
      labels: { app: playground }
    spec:
      containers:
        - name: playground
          image: nginx:1.29
