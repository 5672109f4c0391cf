/** How moves name objects, and how those names are resolved. */
import * as E from 'fp-ts/lib/Either.js'
import type { Environment } from '../../adapters/simulator/environment.js'
import {
  groupKind,
  kindId,
  type NamespacedName,
  type ObjectRef,
  qualifiedName,
  type RawObject,
  type TypeRef,
} from '../../effects/reference.js'
import type { ObjectGenerator } from '../generate/objects.js'
import { clusterField, type Target } from '../scenario.js'
import type { Setup } from '../setup.js'

export type UserVerb = NonNullable<ObjectGenerator['verbs']>[number]

const OBJECT_NAME = /^(\S+) (?:([^/]+)\/)?([^/]+)$/

export const isSystemNamespace = (name: string): boolean => name === 'default' || name.startsWith('kube-')

/** The group is given only where the kind alone would mean another. */
export function targetOf({ types }: Setup, type: TypeRef, address: NamespacedName, cluster?: string): Target {
  const meant = types.find(({ kind }) => kind === type.kind) ?? type
  const label = kindId(meant) === kindId(type) ? type.kind : groupKind(type)
  return { object: `${label} ${qualifiedName(address)}`, ...clusterField(cluster) }
}

export function addressOf({ object }: Target): NamespacedName & { readonly label: string } {
  const [, label = '', namespace, name] = OBJECT_NAME.exec(object) ?? []
  if (name === undefined) throw new Error(`Name an object as in "Preview shop/a", not "${object}".`)
  return { label, ...(namespace && { namespace }), name }
}

/** Of several versions of the kind, this takes the first that is served, since an upgrade may add one. */
export function resolve({ types }: Setup, environment: Environment, target: Target): ObjectRef {
  const { label, ...address } = addressOf(target)
  const server = environment.server(target.cluster)
  const isMeant = (type: TypeRef): boolean => type.kind === label || groupKind(type) === label
  const named = types.filter(isMeant)
  const [first = server.resources().find(isMeant)] = named
  if (first === undefined) throw new Error(`Neither the suite nor the cluster has a kind named ${label}.`)
  const { apiVersion, kind } = named.find((type) => kindId(type) === kindId(first) && server.resourceOf(type)) ?? first
  return { apiVersion, kind, ...address }
}

export function findTarget(setup: Setup, environment: Environment, target: Target): RawObject | undefined {
  const reply = environment.server(target.cluster).request({ verb: 'get', target: resolve(setup, environment, target) })
  return E.isRight(reply) ? (reply.right.body as RawObject) : undefined
}

export const allows = ({ verbs }: ObjectGenerator, verb: UserVerb): boolean => verbs?.includes(verb) ?? true

export const isAllowedBy = ({ of, names, namespaces }: ObjectGenerator, { namespace, name }: NamespacedName): boolean =>
  (names?.includes(name) ?? (of.kind !== 'Namespace' || !isSystemNamespace(name))) &&
  (namespace === undefined || (namespaces?.includes(namespace) ?? true))

/** The entry of the suite's `kinds` whose names and namespaces take in the target. */
export function generatorFor(setup: Setup, environment: Environment, target: Target): ObjectGenerator | undefined {
  const address = addressOf(target)
  return generatorsIn(setup, environment).find(
    (generator) =>
      generator.cluster === target.cluster &&
      targetOf(setup, generator.of, address).object === target.object &&
      isAllowedBy(generator, address),
  )
}

/** While the old code runs, users write objects that fit its kinds. */
export const generatorsIn = (setup: Setup, { operator }: Environment): readonly ObjectGenerator[] =>
  operator === setup.oldOperator ? setup.oldGenerators : setup.generators

/** The objects that users may act on through this entry of the suite's `kinds`. */
export function objectsFor(generator: ObjectGenerator, environment: Environment): RawObject[] {
  const { apiVersion, kind } = generator.of
  const reply = environment.server(generator.cluster).request({ verb: 'list', scope: { apiVersion, kind } })
  const objects = E.isRight(reply) ? (reply.right.body.items as RawObject[]) : []
  return objects.filter(({ metadata }) => isAllowedBy(generator, metadata))
}

/** Whether the server chose the end of the name. A StatefulSet's Pod has a `generateName` too, but ends in its ordinal. */
export const hasRandomName = ({ metadata: { name, generateName } }: RawObject): boolean =>
  generateName !== undefined && !/^\d+$/.test(name.slice(generateName.length))
