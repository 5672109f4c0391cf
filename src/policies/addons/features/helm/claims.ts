/**
 * Whose a release is. The labels on its last record decide. Where there are none, as before the first install or after
 * a switch from the reference, the `helmReleaseSummaries` of the cluster's summaries do.
 */
import * as E from 'fp-ts/lib/Either.js'
import { type ProfileId, profileOf } from '../../kinds/names.js'
import type { HelmChart } from '../../kinds/spec.js'
import type { ClusterSummary } from '../../kinds/summaries.js'
import { passForReading } from '../../summaries/controller.js'
import { summariesBeside } from '../../summaries/dependencies.js'
import { isOwnedBy } from '../objects/marks.js'
import { describeProfile, type Neighbour, neighboursOf } from '../objects/neighbours.js'
import { attempt } from '../problem.js'
import { describeRelease } from './declarations.js'
import {
  factsOf,
  type HelmPass,
  historyOf,
  isInstalled,
  keyOf,
  labelledFor,
  type ReleaseId,
  type ReleaseRecord,
} from './records.js'
import { idOf, isValidId, renderableCharts } from './wanted.js'

export type Claim = ReleaseId & {
  /** Undefined once the profile has dropped it. */
  readonly entry?: HelmChart
  readonly history: readonly ReleaseRecord[]
  readonly latest?: ReleaseRecord
  /** `open`: nobody has it, or somebody weaker does. */
  readonly standing: 'own' | 'open' | 'conflict'
  readonly conflictMessage?: string
}

export const managedBy = ({ status }: ClusterSummary): ReleaseId[] =>
  (status?.helmReleaseSummaries ?? []).filter((each) => each.status === 'Managing').map(idOf)

function asRival(summary: ClusterSummary) {
  const { tier } = summary.spec.clusterProfileSpec
  return {
    summary: summary.metadata.name,
    owner: profileOf(summary),
    tier,
    manages: managedBy(summary).map(keyOf),
  }
}

const rivalsOf = (pass: HelmPass) =>
  summariesBeside(pass, asRival).filter((rival) => rival.summary !== pass.summary.metadata.name)

function conflictWith(id: ReleaseId, { owner, tier }: { readonly owner: ProfileId; readonly tier: number }) {
  const conflictMessage = `The ${describeRelease(id)} is in conflict: ${describeProfile(owner)} manages it at tier ${tier}`
  return { standing: 'conflict', conflictMessage } as const
}

function standingOf(
  pass: HelmPass,
  id: ReleaseId,
  latest?: ReleaseRecord,
): Pick<Claim, 'standing' | 'conflictMessage'> {
  const { spec, summary } = pass
  const marks = latest?.marks
  if (marks && isOwnedBy(pass, marks)) return { standing: 'own' }
  if (marks) return spec.tier < marks.tier ? { standing: 'open' } : conflictWith(id, marks)

  const isManaging = managedBy(summary).map(keyOf).includes(keyOf(id))
  // Two may have claimed it at the same moment, and then the name decides.
  const winsTie = (rival: string): boolean => isManaging && summary.metadata.name < rival
  const holder = rivalsOf(pass).find(
    (rival) =>
      rival.manages.includes(keyOf(id)) &&
      (rival.tier < spec.tier || (rival.tier === spec.tier && !winsTie(rival.summary))),
  )
  return holder ? conflictWith(id, holder) : { standing: isManaging ? 'own' : 'open' }
}

export function claimOf(pass: HelmPass, id: ReleaseId, entry?: HelmChart): Claim {
  const history = historyOf(pass, id)
  const [latest] = history
  return { namespace: id.namespace, name: id.name, entry, history, latest, ...standingOf(pass, id, latest) }
}

export type Held = Claim & { readonly latest: ReleaseRecord }

/** The installed releases that the profile has, in the order in which it deployed them. */
export function heldBy(pass: HelmPass, except: readonly ReleaseId[] = []): Held[] {
  const ids = new Map([...managedBy(pass.summary), ...labelledFor(pass)].map((id) => [keyOf(id), id]))
  for (const id of except) ids.delete(keyOf(id))
  const entries = renderableCharts(pass)
  const entryFor = (key: string) => entries.find((entry) => keyOf(idOf(entry)) === key)
  return [...ids]
    .filter(([, id]) => isValidId(id))
    .map(([key, id]) => claimOf(pass, id, entryFor(key)))
    .filter((claim): claim is Held => claim.standing === 'own' && isInstalled(claim.latest))
}

export type Heir = { readonly profile: ProfileId; readonly isReady: boolean }

/** Another profile that lists the release, and if possible one that can take it over now. */
export function heirOf(pass: HelmPass, claim: Held): Heir | undefined {
  if (claim.latest.status === 'uninstalling') return undefined
  const listsIt = ({ summary }: Neighbour): boolean => {
    const theirs = attempt(() => renderableCharts(passForReading(pass, summary, pass.cluster)))
    return E.isRight(theirs) && theirs.right.some((entry) => keyOf(idOf(entry)) === keyOf(claim))
  }
  const heirs = neighboursOf(pass).filter(listsIt)
  const heir = heirs.find(({ isReady }) => isReady) ?? heirs[0]
  return heir && { profile: profileOf(heir.summary), isReady: heir.isReady }
}

/** What each release runs: after a failed upgrade, that is still the revision before. */
export const runningIn = (pass: HelmPass) =>
  heldBy(pass).flatMap((claim) => {
    const record = claim.history.find(({ status }) => status === 'deployed')
    const facts = record && factsOf(pass, record)
    return facts ? [{ entry: claim.entry, record, facts }] : []
  })
