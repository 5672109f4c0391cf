apiVersion: example.dev/v1
kind: ApiKey
metadata: { namespace: default, name: payments }
spec: { rotateEvery: 24h }
