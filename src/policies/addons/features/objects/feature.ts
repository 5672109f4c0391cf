import { confirmReads, independently } from '../../../../index.js'
import { kindsOf } from '../../summaries/progress.js'
import type { Feature, Pass, Work } from '../feature.js'
import { NOT_READY } from '../problem.js'
import { deployObjects } from './deploy.js'
import { sparing } from './handover.js'
import { listed, previewObjects, previewRemoval } from './preview.js'
import { disown, removeInOrder } from './removal.js'
import { listOwned, remoteSite } from './site.js'
import type { ObjectSource } from './source.js'
import { ownedAt, sitesOf } from './survey.js'

function withdrawObjects(pass: Pass, source: ObjectSource, leave: boolean): Work {
  const kinds = kindsOf(pass.summary, source.id)
  const owned = sitesOf(pass, source).flatMap((site) => ownedAt(site, source, kinds))
  const { stale, left, waitingFor: handover } = leave ? { stale: [], left: owned } : sparing(owned, source)
  const { effects: removals, waitingFor = handover } = removeInOrder(stale)
  const effects = [independently(left.map((each) => [disown(each)])), ...removals]
  const hasWork = left.length > 0 || stale.some(({ live }) => !live.terminating)
  const isCutOff = kinds.length > 0 && pass.cluster?.ready === false
  const message = isCutOff ? NOT_READY : waitingFor
  return {
    before: { status: 'Removing', message },
    effects: message && !hasWork ? [] : [confirmReads(), ...effects],
    after: message ? undefined : { status: 'Removed', kinds: [] },
  }
}

function listObjects(pass: Pass, { id }: ObjectSource): ReturnType<Feature['list']> {
  if (pass.cluster === undefined) return {}
  const site = { ...remoteSite(pass, id, pass.cluster), withContent: false }
  const owned = listOwned(site, kindsOf(pass.summary, id))
  return { resources: owned.map(({ ref, source, ignoresDrift }) => listed(ref, source, ignoresDrift)) }
}

/** A whole feature from a way to render its objects: conflicts, marks, inventory, pruning, drift and reports. */
export const objectFeature = (source: ObjectSource): Feature => ({
  id: source.id,
  reads: source.reads,
  deploy: (pass) => deployObjects(pass, source),
  withdraw: (pass, leave) => withdrawObjects(pass, source, leave),
  preview: (pass, isWanted) => ({
    [source.reportField]: isWanted ? previewObjects(pass, source) : previewRemoval(pass, source),
  }),
  list: (pass) => listObjects(pass, source),
})
