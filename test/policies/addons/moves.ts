/** Profiles whose objects are given in line, in whichever of the three features. */
import { handle, PersistentVolumeClaim } from 'kube-reckon'
import { kustomizeBuild } from 'kube-reckon/addons'
import { chart, renderedInPlace } from './helm/support.js'
import { at, cluster, from, profile, running, settings, source } from './support.js'

/** A stand-in for an archive is the JSON of what it builds to. */
const builtInPlace = handle(kustomizeBuild, { simulated: ({ archive }) => JSON.parse(atob(archive.base64)) })

export const handlers = [renderedInPlace, builtInPlace]

export const claim = (place = 'shop/data') => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: at(place),
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
})

export const namespace = (name = 'shop') => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } })

/** The sources and then the profile. Any key but `plain` and `built` names a release. */
export function deploying(name, { plain, built, ...releases }, spec = {}) {
  const archive = btoa(JSON.stringify({ objects: built ?? [] }))
  return [
    source(`lib/${name}`, plain ?? []),
    { ...settings(`lib/${name}-tree`), binaryData: { 'kustomize.tar.gz': archive } },
    profile(name, {
      policyRefs: plain ? [from(`lib/${name}`)] : [],
      kustomizationRefs: built ? [from(`lib/${name}-tree`)] : [],
      helmCharts: Object.entries(releases).map(([release, objects]) =>
        chart(`apps/${release}`, { values: JSON.stringify({ objects }) }),
      ),
      ...spec,
    }),
  ]
}

export function shop(objects, present = []) {
  const fleet = running([cluster()], { policy: { handlers } })
  fleet.oslo.load(present)
  const change = (...edits) => void fleet.add(...edits)
  change(...objects)
  return {
    ...fleet,
    change,
    uid: () => fleet.oslo.get(PersistentVolumeClaim, at('shop/data'))?.metadata.uid,
    has: (object) => fleet.oslo.has(object),
    states: (name) => fleet.summary(name).status.featureSummaries?.map(({ status }) => status) ?? [],
  }
}
