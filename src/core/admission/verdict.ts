import { noteOnValues, withNote } from '../../effects/copies.js'
import { changesBetween, type Recipe, runRecipe } from '../../effects/draft.js'
import type { Effect } from '../../effects/effect.js'
import { type PatchOperation, toJsonPatch } from '../../effects/json-patch.js'
import { rawOf } from '../../effects/origin.js'
import type { KubeObject } from '../../effects/reference.js'

export type VerdictOptions = {
  /** Shown to the caller. The server may cut one that is longer than 256 characters. */
  readonly warnings?: readonly string[]
  readonly auditAnnotations?: Readonly<Record<string, string>>
  /** Carried out before the reply, which becomes a 500 if one fails. A dry run carries out only `confirmReads`. */
  readonly effects?: readonly Effect[]
}

export type Allowance = VerdictOptions & { readonly type: 'allow' }

export type Mutation = VerdictOptions & { readonly type: 'mutate'; readonly patch: readonly PatchOperation[] }

export type Denial = VerdictOptions & {
  readonly type: 'deny'
  readonly code: number
  readonly reason: string
  readonly message: string
}

export type Verdict = Allowance | Mutation | Denial

export const allow = (options: VerdictOptions = {}): Allowance => ({ ...options, type: 'allow' })

const bases = new WeakMap<Mutation['patch'], KubeObject>()

/** The object that was given to `mutate`. */
export const baseOf = ({ patch }: Mutation): KubeObject | undefined => bases.get(patch)

/** Allows the request, with what the recipe changes in its `object` and nothing else. */
export function mutate<Decoded extends KubeObject>(
  object: Decoded,
  recipe: Recipe<Decoded>,
  options: VerdictOptions = {},
): Mutation {
  const edited = runRecipe(object, recipe)
  const changes = changesBetween(object, edited)
  const { operations } = toJsonPatch(rawOf(object), changes)
  bases.set(operations, object)
  return { ...options, type: 'mutate', patch: withNote(operations, noteOnValues(object, edited, changes)) }
}

/** By default with code 403 and reason `Forbidden`. */
export const deny = (
  message: string,
  { code = 403, reason = 'Forbidden', ...options }: VerdictOptions & Partial<Pick<Denial, 'code' | 'reason'>> = {},
): Denial => ({ ...options, type: 'deny', code, reason, message })
