/**
 * A feature's `deployedGVKs`: the kinds among which it looks for its objects. A kind that it deploys in the management
 * cluster is listed a second time, as in `local:ConfigMap.v1.`, which Sveltos skips as a kind that is not served.
 */
import type { TypeRef } from '../../../../index.js'
import { kindsOf } from '../../summaries/progress.js'
import { orProblem } from '../problem.js'
import { markedAtHome } from './declarations.js'
import type { Owned } from './removal.js'
import { listOwned, type Site } from './site.js'
import { type ObjectSource, referencesAt } from './source.js'
import { kindOfType, typeOfKind } from './types.js'

const LOCAL = 'local:'

const isLocalEntry = (entry: string): boolean => entry.startsWith(LOCAL)

export const entriesFor = ({ isLocal }: Site, type: TypeRef): string[] =>
  isLocal ? [kindOfType(type), LOCAL + kindOfType(type)] : [kindOfType(type)]

export const kindsIn = (inventory: readonly string[]): string[] => inventory.filter((entry) => !isLocalEntry(entry))

/**
 * An inventory that Sveltos or our first release wrote does not say which kinds are Local. So any other kind counts too
 * if one look finds objects of it in the management cluster, where the operator need not have rights to it.
 */
function localKinds(site: Site, source: ObjectSource, inventory: readonly string[]): string[] {
  const local = inventory.filter(isLocalEntry).map((entry) => entry.slice(LOCAL.length))
  const others = kindsIn(inventory).filter((kind) => !local.includes(kind))
  const found = site.view.tryLoadAll(markedAtHome, others.map(typeOfKind)).map(orProblem)
  const mayHideSome = local.length === 0 && referencesAt(site, source).length > 0
  return [...local, ...others.filter((_kind, at) => found[at] === 'some' || (found[at] === 'forbidden' && mayHideSome))]
}

/** The feature's objects at one site. A kind that is known to be there and cannot be read is a problem. */
export function ownedAt(site: Site, source: ObjectSource, inventory = kindsOf(site.pass.summary, source.id)): Owned[] {
  const owned = listOwned(site, site.isLocal ? localKinds(site, source, inventory) : kindsIn(inventory))
  return owned.map((live) => ({ site, live }))
}
