import { anyKind, type Derived, withDerivedReads } from '../../core/definitions/declarations.js'
import type { Loader } from '../../core/definitions/loader.js'
import { REDACTED } from '../../core/engine/redact.js'
import { Secret, secretText } from '../../core/kinds/builtin/core.js'
import type { Kind } from '../../core/kinds/kind.js'
import type { Path } from '../../effects/change.js'
import { isJsonObject } from '../../effects/json.js'
import { refOf } from '../../effects/origin.js'
import { isSecret, objectId, type RawObject } from '../../effects/reference.js'
import { differences } from '../differences.js'
import type { Stage } from '../play/stage.js'
import type { Look } from '../play/witness.js'
import { type PastChange, subjectOf } from '../world.js'
import type { Hides } from './words.js'

/** Shorter values are part of too many words to be searched for. */
const SHORTEST_SOUGHT = 4

function isSecretRead({ asked: [subject] }: Look): boolean {
  const read = subject as Kind | Derived | Loader
  if ('apiVersion' in read) return isSecret(read) && !read.metadataOnly
  if (read.declares === 'loader') return read.secret
  return withDerivedReads(read.reads).some(
    ({ watches, loaders }) =>
      watches.some(({ kind }) => kind !== anyKind && isSecret(kind)) || loaders.some(({ secret }) => secret),
  )
}

/** Such as `spec` or `metadata.labels`. */
const sectionOf = (path: Path): string => path.slice(0, path[0] === 'metadata' ? 2 : 1).join('.')

/** Which values a report must not show: those of Secrets, and all that a controller which read one has written. */
export class Secrecy {
  private readonly controllers = new Set<string>()
  /** By object, the sections that such controllers wrote. */
  private readonly tainted = new Map<string, Set<string>>()
  private readonly texts: string[] = []
  private readonly isOff: boolean

  constructor({ journal: { entries, history }, sensitiveControllers, setup }: Stage) {
    this.isOff = setup.suite.showSecrets ?? false
    if (this.isOff) return
    // A run that a crash cut short never became a step.
    const cutShort = entries.flatMap((entry) =>
      entry.type === 'run' && entry.run.looks.some(isSecretRead) ? entry.run.controller : [],
    )
    this.controllers = new Set([...sensitiveControllers, ...cutShort])
    for (const change of history) if (change.by === 'operator' && this.controllers.has(change.actor)) this.taint(change)
    const given = [...setup.start.servers.values()].flatMap((server) => server.objects())
    this.texts = [...given, ...history.map(subjectOf)]
      .filter(isSecret)
      .flatMap(({ data }) => Object.values(isJsonObject(data) ? data : {}).map(String))
      .flatMap((value) => [
        value,
        secretText(Secret.make({ metadata: { namespace: '-', name: '-' }, data: { value } }), 'value') ?? '',
      ])
      .filter(({ length }) => length >= SHORTEST_SOUGHT)
      .sort((one, other) => other.length - one.length)
  }

  /** Without a name: whether any controller read a Secret. */
  readonly hides = (controller?: string): boolean =>
    controller === undefined ? this.controllers.size > 0 : this.controllers.has(controller)

  /** Tells of each path in the object whether its values must be hidden. */
  hidesIn(object: RawObject): Hides {
    const sections = this.tainted.get(objectId(refOf(object)))
    return (path) => {
      const section = sectionOf(path)
      if (this.isOff || section === 'metadata.finalizers') return false
      return isSecret(object) || [...(sections ?? [])].some((tainted) => tainted.startsWith(section))
    }
  }

  /** For text that is not ours, such as a failed assertion's. */
  scrub(text: string): string {
    return this.texts.reduce((scrubbed, secret) => scrubbed.replaceAll(secret, REDACTED), text)
  }

  private taint(change: PastChange): void {
    const { before, after } = change
    if (after === undefined) return
    const id = objectId(refOf(after))
    const written = differences(before ?? { metadata: {} }, after).map(({ path }) => sectionOf(path))
    this.tainted.set(id, new Set([...(this.tainted.get(id) ?? []), ...written]))
  }
}
