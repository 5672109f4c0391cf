apiVersion: protection.crossplane.io/v1beta1
kind: Usage
metadata:
  name: shop-needs-prices
spec:
  of: { apiVersion: v1, kind: ConfigMap, resourceRef: { name: prices } }
  by: { apiVersion: apps/v1, kind: Deployment, resourceRef: { name: shop } }
  replayDeletion: true
