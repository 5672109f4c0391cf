# Asleep from 20:00 to 07:00 in Berlin, and all weekend.
apiVersion: idling.openshift.io/v1alpha2
kind: Idler
metadata: { name: nights, namespace: staging }
spec:
  targetScalables:
    - { group: apps, resource: deployments, name: web }
    - { group: apps, resource: statefulsets, name: db }
  schedule:
    timeZone: Europe/Berlin
    windows:
      - { sleep: "0 20 * * *", wake: "0 7 * * MON-FRI" }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web, namespace: staging }
spec:
  replicas: 3
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      containers: [{ name: web, image: nginx }]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: db, namespace: staging }
spec:
  replicas: 1
  serviceName: db
  selector: { matchLabels: { app: db } }
  template:
    metadata: { labels: { app: db } }
    spec:
      containers: [{ name: db, image: postgres }]
