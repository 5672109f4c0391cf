apiVersion: v1
kind: ConfigMap
metadata:
  name: motd
data:
  greeting: "Welcome to {{ .Zone }}"
