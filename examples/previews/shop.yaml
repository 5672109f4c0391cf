apiVersion: example.dev/v1
kind: Preview
metadata:
  namespace: shop
  name: pr-42
spec:
  ttl: 2h
