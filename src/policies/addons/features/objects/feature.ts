import { confirmReads, independently } from '../../../../index.js'
import { kindsOf } from '../../summaries/progress.js'
import type { Feature, Pass, Work } from '../feature.js'
import { deployObjects } from './deploy.js'
import { listed, previewObjects, previewRemoval } from './preview.js'
import { disown, removeInOrder } from './removal.js'
import { listOwned, remoteSite } from './site.js'
import { type Deployable, type ObjectSource, ownedAt, sitesOf } from './survey.js'

function withdrawObjects(pass: Pass, source: ObjectSource, leave: boolean): Work {
  const kinds = kindsOf(pass.summary, source.id)
  const owned = sitesOf(pass, source).flatMap((site) => ownedAt(site, source, kinds))
  const { effects, waitingFor } = leave
    ? { effects: [independently(owned.map((each) => [disown(each)]))], waitingFor: undefined }
    : removeInOrder(owned)
  const isCutOff = kinds.length > 0 && pass.cluster?.ready === false
  const message = isCutOff ? 'cluster is not ready' : waitingFor
  return {
    before: { status: 'Removing', message },
    effects: message && owned.every(({ live }) => live.terminating) ? [] : [confirmReads(), ...effects],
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
export const objectFeature = <Reference extends Deployable>(source: ObjectSource<Reference>): Feature => ({
  id: source.id,
  deploy: (pass) => deployObjects(pass, source),
  withdraw: (pass, leave) => withdrawObjects(pass, source, leave),
  preview: (pass, isWanted) => ({
    [source.reportField]: isWanted ? previewObjects(pass, source) : previewRemoval(pass, source),
  }),
  list: (pass) => listObjects(pass, source),
})
