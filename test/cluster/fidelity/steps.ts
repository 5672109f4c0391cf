/** Random requests about one kind. A step is plain data, and becomes a request once a side fills in its own uids and versions. */
import fc from 'fast-check'
import { metadata, mostly, some } from './subjects.js'

const { constant, constantFrom: pick } = fc

const STRANGER = '00000000-0000-4000-8000-000000000000'

/** Which uid and version a request carries. */
const guard = mostly(
  constant('none'),
  pick('current', 'current', 'version', 'uid', 'stale', 'otherUid', 'createOnly'),
  1,
)

function guardOf(kind, seen) {
  const { uid = STRANGER, resourceVersion = '1' } = seen.at(-1) ?? {}
  return {
    none: {},
    current: { uid, resourceVersion },
    version: { resourceVersion },
    uid: { uid },
    stale: { resourceVersion: seen.at(-2)?.resourceVersion ?? '1' },
    otherUid: { uid: STRANGER, resourceVersion },
    createOnly: { resourceVersion: '1' },
  }[kind]
}

/** The path and value of every part of a body, to aim patches at. */
const partsOf = (value, path = '') => [
  ...(path === '' ? [] : [{ path, value }]),
  ...Object.entries(typeof value === 'object' && value !== null ? value : {}).flatMap(([key, inner]) =>
    partsOf(inner, `${path}/${key.replaceAll('/', '~1')}`),
  ),
]

function operationsOn(body) {
  const part = fc.tuple(body, fc.nat(), fc.nat()).map(([sent, first, second]) => {
    const parts = partsOf(sent).filter(({ path }) => path !== '/metadata')
    const [{ path, value } = { path: '/missing', value: 1 }, other] = [first, second].map(
      (index) => parts[index % parts.length],
    )
    return { path, value, from: other?.path ?? path }
  })
  const operation = fc.tuple(mostly(pick('add', 'add', 'replace', 'remove'), pick('test', 'copy', 'move'), 6), part)
  return fc.array(
    operation.map(([op, { path, value, from }]) => ({
      op,
      path,
      ...(op === 'copy' || op === 'move' ? { from } : op === 'remove' ? {} : { value }),
    })),
    { minLength: 1, maxLength: 2 },
  )
}

const REMOVALS = [
  { metadata: { finalizers: null } },
  { metadata: { labels: { tier: null } } },
  { metadata: { managedFields: [{}] } },
  {},
]

const SELECTORS = [
  {},
  { matchLabels: { tier: 'web' } },
  { matchExpressions: [{ key: 'tier', operator: 'NotIn', values: ['db', ''] }] },
  { matchExpressions: [{ key: 'example.dev/env', operator: 'Exists' }] },
  { matchExpressions: [{ key: 'tier', operator: 'DoesNotExist' }] },
]

export function stepsFor(subject, labels = metadata) {
  const { content, status, scalable, otherVersion, fields = [] } = subject
  const body = fc
    .tuple(content, labels, status ? some({ status }) : constant({}))
    .map(([main, meta, rest]) => ({ ...main, ...rest, metadata: meta }))
  const common = {
    name: mostly(constant('a'), constant('b'), 4),
    apiVersion: pick(subject.apiVersion, otherVersion ?? subject.apiVersion),
    fieldManager: pick('ann', 'ann', 'bob', 'cy'),
    dryRun: mostly(constant(false), constant(true)),
    guard,
  }
  const step = (weight, fields) => ({ weight, arbitrary: fc.record({ ...common, ...fields }) })
  const edits = (weight, sent, subresource = undefined) => [
    step(weight, { action: pick('update', 'modify'), body: sent, subresource: constant(subresource) }),
    step(weight, {
      action: constant('merge'),
      body: mostly(sent, pick(...REMOVALS), 3),
      subresource: constant(subresource),
    }),
    step(weight, { action: constant('json'), operations: operationsOn(sent), subresource: constant(subresource) }),
    step(weight * 2, {
      action: constant('apply'),
      body: sent,
      force: fc.boolean(),
      subresource: constant(subresource),
    }),
  ]
  const create = step(4, {
    action: constant('create'),
    body,
    name: mostly(pick('a', 'a', 'b'), pick('', 'Bad_Name', 'c.d', '1a'), 4),
    // The real server gives no answer to a Service without any name.
    generate: subject.kind === 'Service' ? constant(true) : fc.boolean(),
  })
  const any = fc.oneof(
    create,
    ...edits(4, body),
    ...(status ? edits(1, mostly(fc.record({ status }), body, 2), 'status') : []),
    ...(scalable
      ? edits(1, fc.record({ spec: some({}, { replicas: mostly(pick(0, 1, 2), pick(-1, undefined)) }) }), 'scale')
      : []),
    step(2, { action: constant('delete'), name: pick('a', 'b') }),
    step(1, { action: constant('get'), subresource: pick(undefined, 'status', 'scale') }),
    step(1, {
      action: constant('list'),
      labels: pick(...SELECTORS),
      fields: pick({}, { 'metadata.name': 'a' }, { 'spec.odd': 'x' }, ...fields),
      metadataOnly: subject.kind === 'DaemonSet' ? constant(false) : fc.boolean(),
    }),
  )
  return fc
    .tuple(create.arbitrary, fc.array(any, { minLength: 10, maxLength: 30, size: 'max' }))
    .map(([first, rest]) => [{ ...first, name: 'a', dryRun: false }, ...rest])
}

/** Makes the request of one step. Cluster-scoped objects are kept apart by putting the story's namespace in their names. */
export const requestFor = (subject, namespace, given) => async (side) => {
  const step = JSON.parse(JSON.stringify(given).replaceAll('$namespace', namespace))
  const { action, apiVersion, subresource, fieldManager, dryRun } = step
  const name = subject.clusterScoped && step.name ? `${namespace}-${step.name}` : step.name
  const target = { apiVersion, kind: subject.kind, namespace, name }
  const guarded = guardOf(step.guard, side.seen(subject.kind, name))
  const type =
    subresource === 'scale' ? { apiVersion: 'autoscaling/v1', kind: 'Scale' } : { apiVersion, kind: subject.kind }
  const whole = (extra) => ({ ...type, ...step.body, metadata: { ...step.body.metadata, name, namespace, ...extra } })
  const write = { target, subresource, fieldManager, dryRun }
  switch (action) {
    case 'create':
      return {
        verb: 'create',
        object: whole(step.generate && name === '' ? { generateName: 'made-' } : {}),
        fieldManager,
        dryRun,
      }
    case 'update':
      return { verb: 'update', ...write, body: whole(guarded) }
    case 'modify': {
      const read = (await side.request({ verb: 'get', target, subresource })).right?.body ?? whole({})
      return {
        verb: 'update',
        ...write,
        body: { ...read, ...step.body, metadata: { ...read.metadata, ...step.body.metadata } },
      }
    }
    case 'merge':
      return {
        verb: 'patch',
        ...write,
        patch: { type: 'merge', body: { ...step.body, metadata: { ...step.body.metadata, ...guarded } } },
      }
    case 'json': {
      const guards = Object.entries(guarded).map(([field, value]) => ({
        op: 'replace',
        path: `/metadata/${field}`,
        value,
      }))
      return { verb: 'patch', ...write, patch: { type: 'json', operations: [...guards, ...step.operations] } }
    }
    case 'apply':
      return { verb: 'patch', ...write, patch: { type: 'apply', body: whole(guarded), force: step.force } }
    case 'delete':
      return { verb: 'delete', target, propagation: 'Background', preconditions: guarded, dryRun }
    case 'get':
      return { verb: 'get', target, subresource }
    default: {
      const fields = subject.clusterScoped ? { ...step.fields, 'metadata.name': name } : step.fields
      return {
        verb: 'list',
        scope: {
          apiVersion,
          kind: subject.kind,
          namespace,
          labels: step.labels,
          fields,
          metadataOnly: step.metadataOnly,
        },
      }
    }
  }
}
