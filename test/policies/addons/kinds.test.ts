import { crdOf } from 'kube-reckon'
import { addonsPolicy } from 'kube-reckon/addons'
import { expect, test } from 'vitest'
import { describeWithReferences } from '../../support/requirements.js'
import { fieldsOf, referenceCrds, schemaOf } from './reference-crds.js'

/** The ways in which our schema refuses a value that theirs takes, or reads it differently. */
function clashes(ours, theirs) {
  const isStricter = (limit, looser) => ours[limit] !== undefined && !looser(ours[limit], theirs[limit])
  return Object.entries({
    type: ours.type !== theirs.type,
    default: !ours.properties && isStricter('default', Object.is),
    required: isStricter('required', (mine, other) => mine.every((name) => other?.includes(name))),
    enum: isStricter('enum', (mine, other) => other?.every((value) => mine.includes(value))),
    minLength: isStricter('minLength', (mine, other) => mine <= other),
    maxLength: isStricter('maxLength', (mine, other) => mine >= other),
    minimum: isStricter('minimum', (mine, other) => mine <= other),
    pattern: isStricter('pattern', Object.is),
  }).flatMap(([keyword, isClash]) => (isClash ? keyword : []))
}

describeWithReferences("Sveltos's CRDs", () => {
  test.each(['addons', 'addons-current'])('in %s take no value that ours refuse or read differently', (release) => {
    const theirs = referenceCrds(release, 'projectsveltos.io')
    const ours = addonsPolicy().kinds.map(crdOf)
    const names = (crds) => crds.map(({ metadata, spec }) => `${metadata.name} ${spec.scope}`).sort()
    expect(names(ours)).toEqual(names(theirs))

    const found = ours.flatMap((crd) => {
      const other = fieldsOf(schemaOf(theirs.find(({ metadata }) => metadata.name === crd.metadata.name)))
      return [...fieldsOf(schemaOf(crd))].flatMap(([path, mine]) => {
        const its = other.get(path)
        const keywords = its ? [...clashes(mine, its), ...(mine.items ? clashes(mine.items, its.items) : [])] : []
        return keywords.map((keyword) => `${crd.spec.names.kind} ${path}: ${keyword}`)
      })
    })
    expect(found).toEqual([])
  })
})
