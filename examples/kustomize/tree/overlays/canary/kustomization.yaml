resources: [../../base]
nameSuffix: -canary
