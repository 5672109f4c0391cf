import {
  allow,
  defineMutatingWebhook,
  defineOperator,
  defineValidatingWebhook,
  deny,
  formatDuration,
  mutate,
  Namespace,
  parseDuration,
} from 'kube-reckon'
import expirePreviews, { Preview } from '../previews/operator.js'

const limitTtl = defineValidatingWebhook({
  name: 'ttl.previews.example.dev',
  for: Preview,
  operations: ['CREATE', 'UPDATE'],
  reads: [Namespace],
  review: ({ request: { object }, view }) => {
    const limit = parseDuration(view.get(Namespace, object.metadata.namespace)?.metadata.labels?.['max-ttl'] ?? '')
    return limit !== undefined && object.spec.ttl > limit
      ? deny(`spec.ttl may be at most ${formatDuration(limit)} in this namespace`)
      : allow()
  },
})

const noteAuthor = defineMutatingWebhook({
  name: 'author.previews.example.dev',
  for: Preview,
  operations: ['CREATE'],
  review: ({ request }) =>
    mutate(request.object, ({ metadata }) => {
      metadata.annotations = { ...metadata.annotations, 'example.dev/author': request.user.name }
    }),
})

export default defineOperator({ name: 'previews', controllers: [expirePreviews], webhooks: [limitTtl, noteAuthor] })
