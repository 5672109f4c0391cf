FROM node:22-slim AS build
WORKDIR /opt/reckon
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY scripts/*.mjs scripts/
COPY src src
RUN npm run prepare && npm prune --omit=dev --ignore-scripts

# The add-ons policy runs these. They are the builds that its tests use.
FROM mambaorg/micromamba:2 AS programs
RUN micromamba create -y -p /tmp/programs -c conda-forge kubernetes-helm=4.2 kustomize=5.8 cosign=3.0

FROM node:22-slim
# Helm checks a repository's certificate against these.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/*
COPY --from=programs --chown=0:0 /tmp/programs/bin/helm /tmp/programs/bin/kustomize /tmp/programs/bin/cosign /usr/local/bin/
ENV NODE_ENV=production
COPY --from=build /opt/reckon/package.json /opt/reckon/
COPY --from=build /opt/reckon/node_modules /opt/reckon/node_modules
COPY --from=build /opt/reckon/dist /opt/reckon/dist
# An image built on this one copies its own operator's files here.
WORKDIR /operator
# A number, so that the kubelet can tell that it is not root.
USER 65532:65532
EXPOSE 8080 8081
ENTRYPOINT ["node", "/opt/reckon/dist/cli/main.js"]
CMD ["--help"]
