import * as E from 'fp-ts/lib/Either.js'
import * as t from 'io-ts'
import { ObjectMetaCodec } from '../../effects/codecs.js'
import { madeFor, type Placement } from '../../effects/copies.js'
import type { Frozen } from '../../effects/draft.js'
import { markOrigin, type Origin, refOf, withOrigin } from '../../effects/origin.js'
import {
  type Connection,
  describeRef,
  joinApiVersion,
  type KubeObject,
  type ObjectMeta,
  type RawObject,
  type TypeRef,
} from '../../effects/reference.js'
import { deepFreeze, type JsonObject } from '../../util/json.js'
import { withDefaultsFilled } from '../codecs/defaults.js'
import { decodeOrThrow, decodeWith, type FieldError } from '../codecs/field-errors.js'
import type { Codec } from '../codecs/schema.js'
import { checkScalePaths, refuseAsyncCodecs, type ScalePaths } from './checks.js'
import type { Encodings, NewMeta, NewObject, OnlyFieldsOf, WithJson } from './make-types.js'

export type KindScope = 'Namespaced' | 'Cluster'

type PrinterColumn = {
  readonly name: string
  readonly type: 'string' | 'integer' | 'number' | 'boolean' | 'date'
  readonly jsonPath: string
  readonly description?: string
  readonly priority?: number
}

/** One more version of a hub, as `withVersion` records it. Without the functions, both have the same fields. */
export type OtherVersion = {
  readonly kind: Kind
  toHub?(object: KubeObject): object
  fromHub?(object: KubeObject): object
  readonly lossy?: readonly string[]
}

/** The annotation of an object that was converted although it did not decode. It holds the version and the errors. */
export const CONVERSION_PROBLEM = 'kube-reckon/conversion-problem'

export type KindDefinition<Scope extends KindScope = KindScope, Spec = unknown, Status = unknown, Fields = unknown> = {
  /** `''` is the core group. */
  readonly group: string
  readonly version: string
  /** Other versions that these codecs fit. One of them is read and written when `version` is not served. */
  readonly compatibleVersions?: readonly string[]
  readonly kind: string
  readonly scope: Scope
  /** An object without `spec` is decoded as if it had `spec: {}`. */
  readonly spec?: Codec<Spec>
  /** Whether the server refuses an object without `spec`. By default it does if `{}` does not decode. */
  readonly requiresSpec?: boolean
  /** Gives the CRD a status subresource. */
  readonly status?: Codec<Status>
  /** Other top-level fields, such as a ConfigMap's `data`. */
  readonly fields?: Codec<Fields>
  /** The kind is built in or installed by someone else, so no CRD is made for it. */
  readonly external?: boolean
  /** Many clusters do not have this kind, so its absence is not worth a warning. */
  readonly optional?: boolean
  /** Some CRDs of this kind lack fields of these codecs, and a create or patch that loses those is no error. */
  readonly mayDropFields?: boolean
  /** By default the English plural of the kind, in lower case. */
  readonly plural?: string
  readonly shortNames?: readonly string[]
  readonly categories?: readonly string[]
  readonly description?: string
  readonly printerColumns?: readonly PrinterColumn[]
  /** Paths that field selectors may use, such as `.spec.color`. */
  readonly selectableFields?: readonly string[]
  readonly scale?: ScalePaths
  /** Stores objects in this version. By default that is the hub, or else the version that Kubernetes prefers. */
  readonly storage?: boolean
  /** With `false` the version stays in the CRD, for objects that are stored in it, but cannot be asked for. */
  readonly served?: boolean
  /** The server warns those who use this version, with this text or else with its own. */
  readonly deprecated?: boolean | string
  /** For an external kind: `spec.conversion` of its CRD. */
  readonly conversion?: JsonObject
  /** Set by `withVersion`. */
  readonly otherVersions?: readonly OtherVersion[]
  /** Labels of the CRD itself. */
  readonly labels?: Readonly<Record<string, string>>
  /** Annotations of the CRD itself. */
  readonly annotations?: Readonly<Record<string, string>>
}

/** What `make` needs: an object without its `apiVersion` and `kind`. */
export type Fresh<Decoded extends KubeObject> = {
  readonly [Field in keyof Decoded as Exclude<Field, 'apiVersion' | 'kind' | '~kind' | 'metadata'>]: Decoded[Field]
} & { readonly metadata: NewMeta<Decoded['metadata']> }

export interface Kind<Decoded extends KubeObject = KubeObject, Name extends string = string> extends TypeRef {
  readonly kind: Name
  /** Absent when the kind is known only by name. */
  readonly definition?: KindDefinition
  readonly metadataOnly: boolean
  /** Freezes both the result and `raw`. */
  readonly decode: (raw: RawObject, connection?: Connection) => E.Either<readonly FieldError[], Decoded>
  /** A new object for `create`, `apply` or a test, from decoded values. Effects on it go to `connection`. */
  make(fields: Fresh<Decoded>, options?: { readonly connection?: Connection }): Decoded
}

/** What `defineKind` gives. Its `make` fills in defaults, and a field that the kind lacks does not compile. */
export interface DefinedKind<
  Scope extends KindScope,
  Spec,
  Status,
  Fields,
  Name extends string,
  Encoded extends Encodings,
> extends Kind<Resource<Scope, Spec, Status, Fields, Name>, Name> {
  /** For the compiler alone: what `make` takes. */
  readonly '~input'?: NewObject<MetaIn<Scope>, Spec, Status, Fields, Encoded>
  make<Given>(
    fields: Checked<Given, NewObject<MetaIn<Scope>, Spec, Status, Fields, Encoded>>,
    options?: { readonly connection?: Connection },
  ): Resource<Scope, Spec, Status, Fields, Name>
}

/** The input may be a spread of a whole object, which also has its type. */
type Checked<Given, Input> = (Input | NoInfer<WithJson<Given, Input>>) &
  Given &
  NoInfer<OnlyFieldsOf<Given, Input & OfKind<string>>>

/** The type of a kind's objects: `ObjectOf<typeof Preview>`. */
export type ObjectOf<Of> = Of extends Kind<infer Decoded> ? Decoded : never

/** For the compiler alone. It accepts any other name too, so that kinds with the same fields can share code. */
type OfKind<Name extends string> = TypeRef & { readonly '~kind'?: Name | (string & {}) }

type MetaIn<Scope> = Scope extends 'Namespaced' ? ObjectMeta & { readonly namespace: string } : ObjectMeta

export type Resource<Scope extends KindScope, Spec, Status, Fields, Name extends string = string> = OfKind<Name> & {
  readonly metadata: MetaIn<Scope>
} & ([Spec] extends [never] ? unknown : { readonly spec: Frozen<Spec> }) &
  ([Status] extends [never] ? unknown : { readonly status?: Frozen<Status> }) &
  Frozen<Fields>

type Coding = Pick<Kind, 'decode'> & Pick<Origin, 'encode'> & { withDefaults(object: KubeObject): KubeObject }

function codingOf({ spec, status, fields }: Pick<KindDefinition, 'spec' | 'status' | 'fields'>): Coding {
  const members = [
    t.type({ metadata: ObjectMetaCodec, ...(spec && { spec }) }),
    ...(status ? [t.partial({ status })] : []),
    ...(fields ? [fields] : []),
  ]
  // io-ts types an intersection only for a tuple, and the codec's result is typed by `defineKind`.
  const codec = (members.length === 1 ? members[0] : t.intersection(members as [t.Mixed, t.Mixed])) as Codec<KubeObject>

  refuseAsyncCodecs(codec)

  function encode(object: KubeObject): RawObject {
    if (codec.is(object as unknown)) return codec.encode(object) as RawObject
    // Encoding may throw on the field that is wrong. Decoding names that field, and accepts a missing one that has a
    // default.
    const raw = E.getOrElse((): unknown => object)(E.tryCatch(() => codec.encode(object), String)) as RawObject
    decodeOrThrow(codec, raw, `${describeRef(refOf(object))} would not fit its kind`)
    return raw
  }

  function normalize(raw: RawObject): RawObject | undefined {
    const decoded = codec.decode(raw)
    return E.isRight(decoded) ? encode(decoded.right) : undefined
  }

  function decode(raw: RawObject, connection?: Connection): E.Either<readonly FieldError[], KubeObject> {
    const decoded = decodeWith(codec, spec && raw.spec === undefined ? { ...raw, spec: {} } : raw)
    if (E.isLeft(decoded)) return decoded
    // The fields that could not be converted are missing, and must not be taken for absent ones.
    const problem = (spec || fields) && raw.metadata.annotations?.[CONVERSION_PROBLEM]
    if (problem)
      return E.left([
        { path: '', problem: `has the annotation ${CONVERSION_PROBLEM}, so it must first be corrected in ${problem}` },
      ])
    return E.right(
      deepFreeze(
        withOrigin(decoded.right, { raw: deepFreeze(raw), connection, hasKnownCluster: true, encode, normalize }),
      ),
    )
  }

  const withDefaults = (object: KubeObject & { readonly spec?: unknown }): KubeObject =>
    withDefaultsFilled(codec, spec && object.spec === undefined ? { ...object, spec: {} } : object) as KubeObject

  return { decode, encode, withDefaults }
}

function kindOf<Decoded extends KubeObject, Name extends string>(
  { apiVersion, kind }: TypeRef & { readonly kind: Name },
  { decode, encode, withDefaults }: Coding,
  { definition, metadataOnly }: Pick<Kind, 'definition' | 'metadataOnly'>,
): Kind<Decoded, Name> {
  function make(fields: Fresh<Decoded>, placement: Placement = {}): Decoded {
    const object = withDefaults({ apiVersion, kind, ...fields, metadata: { name: '', ...fields.metadata } })
    // `fields` may be a spread of an object of another kind, whose apiVersion and kind must not win.
    Object.assign(object, { apiVersion, kind })
    const hasKnownCluster = 'connection' in placement
    const connection = hasKnownCluster ? placement.connection : madeFor.get(fields.metadata as ObjectMeta)
    if (connection !== undefined) madeFor.set(object.metadata, connection)
    // This throws now if the fields do not fit.
    encode(object)
    const origin = { connection, hasKnownCluster: hasKnownCluster || connection !== undefined, encode }
    return markOrigin(object, origin) as Decoded
  }
  return { apiVersion, kind, definition, metadataOnly, decode: decode as Kind<Decoded>['decode'], make }
}

/** One definition gives the type, the check of what the server sends, and the CRD. */
export function defineKind<
  Scope extends KindScope,
  Spec = never,
  Status = never,
  Fields = unknown,
  Name extends string = string,
  EncodedSpec = unknown,
  EncodedStatus = unknown,
  EncodedFields = unknown,
>(
  definition: KindDefinition<Scope, Spec, Status, Fields> & {
    readonly kind: Name
    readonly spec?: { readonly _O: EncodedSpec }
    readonly status?: { readonly _O: EncodedStatus }
    readonly fields?: { readonly _O: EncodedFields }
  },
): DefinedKind<Scope, Spec, Status, Fields, Name, [EncodedSpec, EncodedStatus, EncodedFields]>
export function defineKind(definition: KindDefinition): Kind {
  const type = { apiVersion: joinApiVersion(definition.group, definition.version), kind: definition.kind }
  checkScalePaths(definition)
  return kindOf(type, codingOf(definition), { definition, metadataOnly: false })
}

// The cache decodes an object once for each `decode` function, so all kinds without codecs share one.
const metadataCoding = codingOf({})

/** A kind that is known only by name, as from a configuration. Its objects are plain JSON. */
export const untypedKind = (type: TypeRef): Kind<RawObject> => kindOf(type, metadataCoding, { metadataOnly: false })

/** The same kind, of which only `metadata` is fetched and cached. */
export const metadataOf = <Decoded extends KubeObject, Name extends string = string>(
  kind: Kind<Decoded, Name>,
): Kind<OfKind<Name> & { readonly metadata: Decoded['metadata'] }, Name> =>
  kindOf(kind, metadataCoding, { definition: kind.definition, metadataOnly: true })
