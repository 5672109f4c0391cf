/** Which objects a profile's charts want, for a feature or another release that is about to delete some. */
import * as E from 'fp-ts/lib/Either.js'
import type { ObjectRef } from '../../../../entry/index.js'
import { connectionTo } from '../../clusters/access.js'
import type { Pass } from '../feature.js'
import { isWithdrawing } from '../objects/peers.js'
import { objectKey } from '../objects/types.js'
import { attempt, Problem } from '../problem.js'
import { type Claim, claimOf, releasesOf, successorOf } from './claims.js'
import { chartObjects, recordRef } from './declarations.js'
import { factsOf, type HelmPass, isInstalled, keyOf, type ReleaseId } from './records.js'
import { chartsOf, hashOfRevision, idOf, type Wanted, wantedBy } from './wanted.js'

export type ReleaseWants = {
  readonly release: ReleaseId
  readonly objects: readonly { readonly ref: ObjectRef; readonly hasIt: boolean }[]
  /** Set if the chart could not be rendered, so that `objects` may be incomplete. */
  readonly problem?: Problem
}

export const isUpToDate = (pass: HelmPass, { latest }: Claim, wanted: Wanted): boolean =>
  latest?.status === 'deployed' && hashOfRevision(pass, latest, wanted) === wanted.hash

/** The objects that the chart would have. Helm's error is left out, since it could quote a Secret's value. */
export function renderedObjects(
  pass: HelmPass,
  { namespace, name, latest, entry }: Claim,
  { chart, values, edits }: Wanted,
) {
  const skipSchemaValidation = entry?.options?.skipSchemaValidation ?? false
  const render = { chart, release: { namespace, name }, values, isUpgrade: isInstalled(latest), skipSchemaValidation }
  const loaded = pass.view.tryLoad(chartObjects, { render, edits, connection: connectionTo(pass.cluster) })
  return E.mapLeft(() => new Problem(`The chart ${chart.name} cannot be rendered`))(loaded)
}

function wantsOf(
  pass: HelmPass,
  claim: Claim,
  wanted: E.Either<Problem, Wanted>,
  withDefinitions: boolean,
): ReleaseWants {
  const release = { namespace: claim.namespace, name: claim.name }
  const deployed = claim.history.find(({ status }) => status === 'deployed')
  const running = (deployed && factsOf(pass, deployed)?.objects) ?? []
  // Helm's record stands for the release itself, which needs its namespace.
  const record = { ref: recordRef({ ...release, connection: connectionTo(pass.cluster) }, 1), hasIt: true }
  const present = [record, ...running.map((ref) => ({ ref, hasIt: true }))]
  if (E.isLeft(wanted)) return { release, objects: present, problem: wanted.left }
  const isCurrent = isUpToDate(pass, claim, wanted.right)
  if (isCurrent && !withDefinitions) return { release, objects: present }

  const rendered = renderedObjects(pass, claim, wanted.right)
  if (E.isLeft(rendered)) return { release, objects: present, problem: rendered.left }
  const keys = new Set(running.map(objectKey))
  const coming = rendered.right.objects.map((ref) => ({ ref, hasIt: keys.has(objectKey(ref)) }))
  const definitions = rendered.right.definitions.map((ref) => ({ ref, hasIt: true }))
  return { release, objects: [...(isCurrent ? present : [record, ...coming]), ...definitions] }
}

/** No revision lists the CRDs of a chart's `crds` folder, so `withDefinitions` costs a render of every chart. */
export function wantedByCharts(given: Pass, except: ReleaseId | undefined, withDefinitions: boolean): ReleaseWants[] {
  const { cluster } = given
  if (cluster === undefined) return []
  const pass = { ...given, cluster }
  return chartsOf(pass).flatMap((entry, at) => {
    if (entry.helmChartAction === 'Uninstall' || (except && keyOf(except) === keyOf(idOf(entry)))) return []
    const claim = claimOf(pass, idOf(entry), entry)
    if (claim.ownership === 'conflict') return []
    const wanted = attempt(() => wantedBy(pass, entry, at))
    return wantsOf(pass, claim, wanted, withDefinitions)
  })
}

/** The releases that the profile has, and is about to uninstall. */
export function leavingReleases(given: Pass): ReleaseId[] {
  const { cluster, summary } = given
  if (cluster === undefined) return []
  const pass = { ...given, cluster }
  const staying = isWithdrawing(summary)
    ? []
    : chartsOf(pass).filter(({ helmChartAction }) => helmChartAction !== 'Uninstall')
  return releasesOf(pass, staying.map(idOf)).filter((claim) => !successorOf(pass, claim))
}
