apiVersion: example.dev/v1
kind: Greeting
metadata:
  namespace: default
  name: hello
spec:
  audience: world
