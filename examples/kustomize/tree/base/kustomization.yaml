resources: [motd.yaml]
