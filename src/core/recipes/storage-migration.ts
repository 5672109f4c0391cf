/**
 * Rewrites a kind's objects in its storage version, and then trims the CRD's `status.storedVersions`. Until that is
 * trimmed, the server refuses to remove an old version. No progress is stored: after a crash all objects are written
 * again, which changes nothing for those that were done.
 */

import * as E from 'fp-ts/lib/Either.js'
import * as t from 'io-ts'
import { confirmReads, emitEvent, fail, patch, patchStatus, remember, requeueAt } from '../../effects/constructors.js'
import { refOf } from '../../effects/origin.js'
import { describeRef, groupOf, joinApiVersion, type RawObject, type TypeRef } from '../../effects/reference.js'
import { HOUR, MINUTE } from '../../util/duration.js'
import { fieldOf, type JsonObject, jsonEquals } from '../../util/json.js'
import { type Controller, defineController } from '../definitions/controller.js'
import { defineEffect } from '../definitions/effect-type.js'
import { defineOperator, type Operator } from '../definitions/operator.js'
import { CustomResourceDefinition } from '../kinds/builtin/kinds.generated.js'
import { pluralOf } from '../kinds/crd.js'
import { type Kind, metadataOf, type ObjectOf } from '../kinds/kind.js'
import { HandlerError } from '../thrown.js'
import { type RequestSteps, sendForReal, sendInSimulation } from './request-steps.js'

const NAME = 'kube-reckon-storage-migration'

export type MigrationOptions = {
  /**
   * Milliseconds to wait first, by default a minute. Each API server learns of a new storage version through a watch of
   * its own, and stores the old one until then.
   */
  readonly delay?: number
}

const controllerName = (job: string, crdName: string): string => `${NAME}-${job}.${crdName}`.slice(0, 128)

/** These controllers write only after an upgrade, so a check does not expect them to. */
export const isStorageMigration = ({ name }: Pick<Controller, 'name'>): boolean => name.startsWith(NAME)

/** The list comes from the server and covers all namespaces, because a cache may be behind or may hide objects. */
function* rewriteAll(type: TypeRef): RequestSteps {
  const listed = yield { verb: 'list', scope: { ...type, metadataOnly: true } }
  if (E.isLeft(listed)) throw new HandlerError(listed.left.reason, listed.left.message)
  const objects = listed.right.body.items as readonly RawObject[]
  const refusals: string[] = []
  for (const object of objects) {
    const target = refOf(object)
    // The server stores the result of any write in the storage version, even if the write changes no field.
    const reply = yield { verb: 'patch', target, patch: { type: 'merge', body: {} }, fieldManager: NAME }
    if (E.isLeft(reply) && reply.left.reason !== 'NotFound')
      refusals.push(`${describeRef(target)}: ${reply.left.message}`)
  }
  if (refusals.length === 0) return
  throw new HandlerError(
    'NotMigrated',
    `${refusals.length} of ${objects.length} could not be rewritten. ${refusals[0]}`,
  )
}

type DefinitionSpec = ObjectOf<typeof CustomResourceDefinition>['spec']

/** The served version in which a write loses nothing. The server prunes a write by the schema of its own version. */
function losslessVersion({ versions, conversion }: DefinitionSpec): string | undefined {
  const storage = versions.find((version) => version.storage)
  if (storage?.served) return storage.name
  const isConverted = conversion?.strategy === 'Webhook'
  return versions.find(({ served, schema }) => served && (isConverted || jsonEquals(schema, storage?.schema)))?.name
}

function storageMigrator(kind: Kind, crdName: string, delay: number): Controller {
  const rewrite = defineEffect({
    name: `${NAME}/${crdName}`,
    input: t.type({ apiVersion: t.string, kind: t.string }),
    writes: [[kind, 'patch']],
    handler: {
      real: (type, context) => sendForReal(rewriteAll(type), context),
      simulated: (type, context) => sendInSimulation(rewriteAll(type), context),
      timeout: 12 * HOUR,
    },
    describe: () => `rewrite each ${kind.kind} in the storage version`,
  })
  return defineController({
    name: controllerName('objects', crdName),
    for: { kind: CustomResourceDefinition, name: crdName },
    // This gives the handler the right to list, and starts no watch.
    reads: [{ kind: metadataOf(kind), byName: true, allNamespaces: true }],
    writes: [[CustomResourceDefinition, 'status'], rewrite],
    reconcile({ object: crd, now, remembered }) {
      const storage = crd.spec.versions.find((version) => version.storage)?.name
      const older = (crd.status?.storedVersions ?? []).filter((version) => version !== storage)
      if (storage === undefined || older.length === 0) return [remember(undefined)]
      const served = losslessVersion(crd.spec)
      if (served === undefined)
        return [fail(`Serve ${storage}, since a write in another version could lose fields.`, { terminal: true })]
      const { generation } = crd.metadata
      const isKnown = fieldOf(remembered, 'generation') === generation
      const startAt = isKnown ? Number(fieldOf(remembered, 'startAt')) : now + delay
      if (now < startAt) return [remember({ generation, startAt }), requeueAt(startAt)]
      return [
        rewrite({ apiVersion: joinApiVersion(crd.spec.group, served), kind: kind.kind }),
        // The patch is guarded by the CRD's resourceVersion, so it fails if the storage version changed meanwhile.
        patchStatus(crd, (status) => {
          status.storedVersions = [storage]
        }),
        emitEvent(crd, 'Normal', 'StorageMigrated', `No object is stored in ${older.join(' or ')} any more`),
      ]
    },
  })
}

/**
 * While an entry of `managedFields` names a version that the CRD no longer has, the server fails every server-side
 * apply of that object. So such entries are removed as soon as their version is not served. Where no webhook converts,
 * the fields are the same, and an applier's entry moves to a served version, so that it can still remove a field.
 */
function managedFieldsCleaner(kind: Kind, crdName: string): Controller {
  return defineController({
    name: controllerName('managed-fields', crdName),
    for: metadataOf(kind),
    reads: [{ kind: CustomResourceDefinition, name: crdName }],
    writes: [[kind, 'patch']],
    reconcile({ object, view }) {
      const versions = view.get(CustomResourceDefinition, crdName, ({ spec }) => {
        const lossless = losslessVersion(spec)
        const served = spec.versions
          .filter((version) => version.served)
          .map(({ name }) => joinApiVersion(spec.group, name))
        const hasSameFields = spec.conversion?.strategy !== 'Webhook'
        return lossless ? { served, successor: joinApiVersion(spec.group, lossless), hasSameFields } : undefined
      })
      if (versions === undefined) return []
      const { served, successor, hasSameFields } = versions
      const { managedFields = [] } = object.metadata
      const isServed = ({ apiVersion }: JsonObject): boolean => served.includes(String(apiVersion))
      if (managedFields.every(isServed)) return []
      const kept = managedFields.flatMap((entry) => {
        if (isServed(entry)) return [entry]
        return hasSameFields && entry.operation === 'Apply' ? [{ ...entry, apiVersion: successor }] : []
      })
      // The server ignores an empty list. And with no entry at all, it would give every field to a made-up manager.
      const fieldsV1 = { 'f:metadata': { 'f:name': {} } }
      const filler = { manager: NAME, operation: 'Update', apiVersion: successor, fieldsType: 'FieldsV1', fieldsV1 }
      return [
        // A stale CRD may lack a version that has just begun to be served.
        confirmReads(CustomResourceDefinition),
        patch(object, ({ metadata }) => {
          metadata.managedFields = kept.length > 0 ? kept : [filler]
        }),
      ]
    },
  })
}

/** An operator to `include`. It does to a kind's objects all that must be done before an old version can be removed. */
export function migrateStorage(kind: Kind, { delay = MINUTE }: MigrationOptions = {}): Operator {
  const crdName = `${pluralOf(kind)}.${groupOf(kind)}`
  const controllers = [storageMigrator(kind, crdName, delay), managedFieldsCleaner(kind, crdName)]
  return defineOperator({ name: NAME, controllers })
}
