/**
 * Whose a release is. The labels on its last record decide. Where there are none, as before the first install or after
 * a switch from the reference, the `helmReleaseSummaries` of the cluster's summaries do.
 */
import { isTerminating } from '../../../../index.js'
import { hasAnnotation, PAUSED, type ProfileId, profileOf, UNMATCHED } from '../../kinds/names.js'
import type { HelmChart } from '../../kinds/spec.js'
import type { ClusterSummary } from '../../kinds/summaries.js'
import { summariesBeside, waitsForDependencies } from '../../summaries/dependencies.js'
import { isProvisioned } from '../../summaries/progress.js'
import { isOwnedBy } from '../objects/marks.js'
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
import { idOf, isValidId } from './wanted.js'

export type Claim = ReleaseId & {
  /** Undefined once the profile has dropped it. */
  readonly entry?: HelmChart
  readonly history: readonly ReleaseRecord[]
  readonly latest?: ReleaseRecord
  /** `open`: nobody has it, or somebody weaker does. */
  readonly standing: 'own' | 'open' | 'conflict'
  readonly conflictMessage?: string
}

export const describeProfile = ({ kind, name }: ProfileId): string => `${kind} ${name}`

export const managedBy = ({ status }: ClusterSummary): ReleaseId[] =>
  (status?.helmReleaseSummaries ?? []).filter((each) => each.status === 'Managing').map(idOf)

function isDeploying(summary: ClusterSummary): boolean {
  const { syncMode } = summary.spec.clusterProfileSpec
  if (isTerminating(summary) || hasAnnotation(summary, UNMATCHED) || hasAnnotation(summary, PAUSED)) return false
  return syncMode !== 'DryRun' && !(syncMode === 'OneTime' && isProvisioned(summary)) && !waitsForDependencies(summary)
}

function asRival(summary: ClusterSummary) {
  const { tier, helmCharts = [] } = summary.spec.clusterProfileSpec
  return {
    summary: summary.metadata.name,
    owner: profileOf(summary),
    tier,
    manages: managedBy(summary).map(keyOf),
    wants: isDeploying(summary) ? helmCharts.map(idOf).map(keyOf) : [],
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
  const entryFor = (key: string) => pass.spec.helmCharts?.find((entry) => keyOf(idOf(entry)) === key)
  return [...ids]
    .filter(([, id]) => isValidId(id))
    .map(([key, id]) => claimOf(pass, id, entryFor(key)))
    .filter((claim): claim is Held => claim.standing === 'own' && isInstalled(claim.latest))
}

/** Another profile that is ready to take the release over. */
export const heirOf = (pass: HelmPass, id: ReleaseId): ProfileId | undefined =>
  rivalsOf(pass).find(({ wants }) => wants.includes(keyOf(id)))?.owner

/** What each release runs: after a failed upgrade, that is still the revision before. */
export const runningIn = (pass: HelmPass) =>
  heldBy(pass).flatMap((claim) => {
    const record = claim.history.find(({ status }) => status === 'deployed')
    const facts = record && factsOf(pass, record)
    return facts ? [{ entry: claim.entry, record, facts }] : []
  })
