/** Stories in which controllers act between requests: garbage collection, namespace deletion, and CRDs that come and go. */
import fc from 'fast-check'
import { eventually } from '../../support/control-plane.js'
import { definition, GROUP, plain } from './definitions.js'
import { mostly } from './subjects.js'

const { constant, constantFrom: pick } = fc

const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' }
const PART = { apiVersion: `${GROUP}/v1`, kind: 'Part' }
const NAMESPACE = { apiVersion: 'v1', kind: 'Namespace' }
const HOLD = ['example.dev/hold']
const ABSENT = { ...CONFIG_MAP, name: 'absent', uid: '00000000-0000-4000-8000-000000000001' }

export const creating = (object) => () => ({ verb: 'create', object, fieldManager: 'ann' })
export const deleting =
  (target, propagation = 'Background') =>
  () => ({ verb: 'delete', target, propagation })
export const merging = (target, body) => () => ({
  verb: 'patch',
  target,
  patch: { type: 'merge', body },
  fieldManager: 'ann',
})

const objectAt = ({ namespace, name, ...type }, metadata = {}, rest = {}) => ({
  ...type,
  metadata: { namespace, name, ...metadata },
  ...rest,
})
const releasing = (target) => merging(target, { metadata: { finalizers: null } })
const propagation = pick('Background', 'Foreground', 'Orphan')
const rarely = mostly(constant(false), constant(true), 3)

/** Once an ownerless object of each kind has been collected, the real collector has seen everything written before it. */
export async function collectorHasCaughtUp(client) {
  await Promise.all(
    [CONFIG_MAP, PART].map(async (type) => {
      const canary = objectAt(
        { ...type, namespace: 'default', name: '' },
        { generateName: 'canary-', ownerReferences: [ABSENT] },
      )
      const { name } = (await client.request(creating(canary)())).right.body.metadata
      await eventually(
        async () => (await client.request({ verb: 'get', target: { ...type, namespace: 'default', name } })).left,
      )
    }),
  )
}

const member = fc.record({
  type: pick(CONFIG_MAP, PART),
  parent: fc.nat(),
  held: rarely,
  shared: rarely,
  dangling: rarely,
  blocks: fc.boolean(),
})

export const families = fc.record({
  members: fc.array(member, { minLength: 2, maxLength: 5 }),
  acts: fc.array(
    fc.record({ who: mostly(constant(0), fc.nat(), 1), act: mostly(propagation, constant('release'), 2) }),
    { minLength: 2, maxLength: 4 },
  ),
})

/** A tree, and a second owner outside it. Only leaves may be non-blocking: elsewhere the real outcome is a race. */
export async function playFamily(twins, client, namespace, { members, acts }) {
  const scopes = [CONFIG_MAP, PART].map((type) => ({ ...type, namespace }))
  const targets = [
    ...members.map(({ type }, index) => ({ ...type, namespace, name: `member-${index}` })),
    { ...CONFIG_MAP, namespace, name: 'other' },
  ]
  const parents = members.map(({ parent }, index) => (index === 0 ? undefined : parent % index))
  await twins.send(creating(objectAt(targets.at(-1))))
  for (const [index, { held, shared, dangling, blocks }] of members.entries()) {
    await twins.send((side) => {
      const reference = ({ apiVersion, kind, name }) => ({
        apiVersion,
        kind,
        name,
        uid: side.seen(kind, name).at(-1).uid,
      })
      const ownerReferences =
        index === 0
          ? []
          : [
              { ...reference(targets[parents[index]]), blockOwnerDeletion: blocks || parents.includes(index) },
              ...(shared ? [reference(targets.at(-1))] : []),
              ...(dangling ? [ABSENT] : []),
            ]
      return creating(objectAt(targets[index], { ownerReferences, finalizers: held ? HOLD : [] }))()
    })
  }
  for (const { who, act } of acts) {
    await twins.converge(scopes)
    await collectorHasCaughtUp(client)
    const target = targets[who % targets.length]
    await twins.send(act === 'release' ? releasing(target) : deleting(target, act))
  }
  await collectorHasCaughtUp(client)
  await twins.converge(scopes)
}

export const namespaceEndings = fc.record({
  contents: fc.array(fc.record({ type: pick(CONFIG_MAP, PART), held: rarely }), { minLength: 1, maxLength: 3 }),
  held: rarely,
  propagation,
})

export async function playNamespaceEnding(twins, namespace, { contents, held, propagation }) {
  const home = { ...NAMESPACE, name: namespace }
  const scopes = [
    { ...NAMESPACE, fields: { 'metadata.name': namespace } },
    ...[CONFIG_MAP, PART].map((type) => ({ ...type, namespace })),
  ]
  const targets = contents.map(({ type }, index) => ({ ...type, namespace, name: `content-${index}` }))
  const late = creating(objectAt({ ...CONFIG_MAP, namespace, name: 'late' }))
  await twins.send(
    merging(home, { metadata: { finalizers: held ? HOLD : null, labels: null }, spec: { finalizers: null } }),
  )
  for (const [index, target] of targets.entries())
    await twins.send(creating(objectAt(target, { finalizers: contents[index].held ? HOLD : [] })))
  await twins.send(deleting({ ...NAMESPACE, name: 'kube-system' }))
  await twins.send(deleting(home, propagation))
  await twins.converge(scopes)
  for (const step of [late, creating(objectAt(home)), ...targets.map(releasing)].slice(
    held || contents.some((each) => each.held) ? 0 : 2,
  ))
    await twins.send(step)
  await twins.converge(scopes, 90_000)
  if (held) await twins.send(releasing(home))
  await twins.converge(scopes)
}

export const definitionLives = fc.record({ scope: pick('Namespaced', 'Cluster'), held: fc.boolean(), size: fc.nat(5) })

export async function playDefinitionLife(twins, client, namespace, { scope, held, size }) {
  const group = `${namespace}.reckon.test`
  const type = { apiVersion: `${group}/v1`, kind: 'Guest' }
  const [first, second] = ['first', 'second'].map((name) => ({ ...type, namespace, name }))
  const crd = definition(group, 'Guest', scope, { v1: plain })
  const target = { apiVersion: crd.apiVersion, kind: crd.kind, name: crd.metadata.name }
  const scopes = [
    { ...target, fields: { 'metadata.name': target.name } },
    { ...type, namespace },
  ]
  const read = () => ({ verb: 'get', target: first })
  const realRead = (expected) => eventually(async () => expected(await client.request(read())))
  const redefine = (schema) => merging(target, { spec: definition(group, 'Guest', scope, { v1: { schema } }).spec })

  await twins.send(read)
  await twins.send(creating({ ...crd, metadata: { name: 'misnamed.reckon.test' } }))
  await twins.send(creating(crd))
  await realRead((reply) => reply.left.reason === 'NotFound')
  await twins.send(() => ({ verb: 'discover', group }))
  await twins.send(creating(objectAt(first, { finalizers: held ? HOLD : [] }, { spec: { kept: 1, pruned: 2 } })))

  await twins.send(redefine({ type: 'object', properties: { spec: { properties: {} } } }))
  const properties = { kept: { type: 'integer', minimum: size }, added: { type: 'integer', default: size } }
  await twins.send(redefine({ type: 'object', properties: { spec: { type: 'object', properties } } }))
  await realRead((reply) => reply.right.body.spec.added === size)
  await twins.send(read)
  await twins.send(creating(objectAt(second, {}, { spec: { kept: 1 } })))

  await twins.send(deleting(target))
  await twins.converge(scopes)
  if (held) {
    await twins.send(creating(objectAt(second)))
    await twins.send(releasing(first))
    await twins.converge(scopes)
  }
  await realRead((reply) => reply.left.reason === 'NotServed')
  await twins.send(read)
}
