/**
 * Converts objects between the versions of a kind, and loses nothing. Each conversion is also made backwards. Whatever
 * does not come back is kept in an annotation, and is put back when the object returns to that version.
 */

import * as E from 'fp-ts/lib/Either.js'
import * as t from 'io-ts'
import { rawOf, refOf } from '../../effects/origin.js'
import { describeRef, groupOf, type KubeObject, type RawObject } from '../../effects/reference.js'
import { copyWithoutUndefined, withField } from '../../util/fields.js'
import { canonicalJson, jsonEquals, parseJson, toJson } from '../../util/json.js'
import { describeFieldErrors } from '../codecs/field-errors.js'
import { mapOf } from '../codecs/map.js'
import { pluralOf, schemaOfObjects } from '../kinds/crd.js'
import { CONVERSION_PROBLEM, type Kind } from '../kinds/kind.js'
import { convertedKinds } from '../kinds/versions.js'
import { messageOf } from '../thrown.js'
import { type Loss, LossCodec, lossesBetween, restored } from './losses.js'
import { convertOnce, type Direction, directionsOf, problemOf } from './step.js'

const CONVERSION_DATA = 'kube-reckon/conversion-data'

const LossesByVersion = mapOf(t.readonlyArray(LossCodec))

/** What earlier conversions have noted in an object's annotations. */
type Notes = { readonly losses: Readonly<Record<string, readonly Loss[] | undefined>>; readonly problem?: string }

function withAnnotations(object: RawObject, changed: Readonly<Record<string, string | undefined>>): RawObject {
  const annotations = copyWithoutUndefined({ ...object.metadata.annotations, ...changed })
  const metadata = withField(
    object.metadata,
    'annotations',
    Object.keys(annotations).length > 0 ? annotations : undefined,
  )
  return { ...object, metadata }
}

export const withoutNotes = (object: RawObject): RawObject =>
  withAnnotations(object, { [CONVERSION_DATA]: undefined, [CONVERSION_PROBLEM]: undefined })

function notesOf({ metadata: { annotations = {} } }: RawObject): Notes {
  // Anyone can edit an annotation. Failing on a broken one would fail every list that holds the object.
  const losses = E.getOrElse(() => ({}))(LossesByVersion.decode(parseJson(annotations[CONVERSION_DATA] ?? '{}')))
  return { losses, problem: annotations[CONVERSION_PROBLEM] }
}

/** Puts the losses back, bar any that would undo an edit or leave a valid object invalid. */
function withLossesRestored(result: RawObject, losses: readonly Loss[], back: Direction, mayBeInvalid: boolean) {
  const plain = convertOnce(back, result)
  const restore = (object: RawObject, loss: Loss) => restored(object, loss, schemaOfObjects(back.from)) as RawObject
  const fits = (candidate: RawObject): boolean =>
    problemOf(back.from, candidate) === undefined
      ? E.exists((converted: RawObject) => jsonEquals(converted, plain))(
          E.tryCatch(() => convertOnce(back, candidate), String),
        )
      : mayBeInvalid
  // They are tried together first, because a field and the tag that selects it are valid only together.
  const whole = losses.reduce(restore, result)
  if (fits(whole)) return whole
  return losses.reduce((object, loss) => (fits(restore(object, loss)) ? restore(object, loss) : object), result)
}

function convertLosslessly(object: RawObject, forth: Direction, back: Direction): RawObject {
  const [from, to] = [forth.from.apiVersion, forth.to.apiVersion]
  const [source, notes] = [withoutNotes(object), notesOf(object)]
  const ownProblem = problemOf(forth.from, source)
  const problem = notes.problem ?? (ownProblem && `${from}: ${ownProblem}`)
  const { [to]: toRestore = [], ...forOthers } = notes.losses

  const converted = convertOnce(forth, source)
  const result = toRestore.length > 0 ? withLossesRestored(converted, toRestore, back, Boolean(problem)) : converted
  const lost = lossesBetween(source, withoutNotes(convertOnce(back, result)))
  const losses = copyWithoutUndefined({ ...forOthers, [from]: lost.length > 0 ? lost : undefined })
  return withAnnotations(result, {
    [CONVERSION_DATA]: Object.keys(losses).length > 0 ? canonicalJson(losses) : undefined,
    // In the version that has the problem, the object's own fields show it.
    [CONVERSION_PROBLEM]: problem?.startsWith(`${to}: `) ? undefined : problem,
  })
}

/** Converts an object in wire form by way of the hub. It throws, naming the object, if a function fails. */
export function convertRaw(hub: Kind, object: RawObject, apiVersion: string): RawObject {
  if (object.apiVersion === apiVersion) return object
  function directionsFor(wanted: string) {
    if (wanted === hub.apiVersion) return undefined
    const version = hub.definition?.otherVersions?.find(({ kind }) => kind.apiVersion === wanted)
    if (version === undefined) throw new Error(`the operator has no conversion for ${wanted}. Add it with withVersion.`)
    return directionsOf(hub, version)
  }
  try {
    const [first, second] = [directionsFor(object.apiVersion), directionsFor(apiVersion)]
    // Decoding freezes what it is given, and an object whose name is yet to be generated has none.
    const source = toJson({ ...object, metadata: { name: '', ...(object.metadata as object) } }) as RawObject
    const inHub = first ? convertLosslessly(source, first.toHub, first.fromHub) : source
    const result = second ? convertLosslessly(inHub, second.fromHub, second.toHub) : inHub
    const { labels, annotations } = result.metadata
    return toJson({
      ...result,
      apiVersion,
      kind: object.kind,
      metadata: { ...object.metadata, labels, annotations },
    }) as RawObject
  } catch (cause) {
    const subject = describeRef(refOf({ ...object, metadata: object.metadata ?? {} }))
    throw new Error(`${subject} cannot be converted: ${messageOf(cause)}`, { cause })
  }
}

/** An object of any of the hub's versions in another one, as the API server would give it. */
export function convert<Decoded extends KubeObject>(hub: Kind, object: KubeObject, to: Kind<Decoded>): Decoded {
  const decoded = to.decode(convertRaw(hub, rawOf(object), to.apiVersion), refOf(object).connection)
  if (E.isRight(decoded)) return decoded.right
  throw new Error(`${describeRef(refOf(object))} cannot be converted: ${describeFieldErrors(decoded.left)}.`)
}

/** For the simulated API server: the conversion of a CRD, by its name, if one of these kinds has it. */
export function conversionsOf(
  kinds: readonly Kind[],
): (crdName: string) => ((object: RawObject, apiVersion: string) => RawObject) | undefined {
  const conversions = new Map(
    convertedKinds(kinds).map((hub) => [
      `${pluralOf(hub)}.${groupOf(hub)}`,
      (object: RawObject, apiVersion: string) => convertRaw(hub, object, apiVersion),
    ]),
  )
  return (crdName) => conversions.get(crdName)
}
