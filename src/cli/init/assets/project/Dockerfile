FROM node:22-slim
ENV NODE_ENV=production
WORKDIR /operator
COPY . .
RUN npm ci --omit=dev --ignore-scripts && npm cache clean --force
# A number, so that the kubelet can tell that it is not root.
USER 65532:65532
EXPOSE 8080 8081
ENTRYPOINT ["node", "node_modules/.bin/reckon"]
CMD ["run", "--operator", "operator.ts"]
