import { expect, test } from 'vitest'
import { asleep, deployment, idler, shop } from './support.js'

const annotationsOf = (cluster) => cluster.read().metadata.annotations ?? {}

test.each([true, false])(
  'an Idler that is restored without its status, with wantIdle %s, knows its sizes',
  (wantIdle) => {
    const annotations = annotationsOf(asleep())
    const cluster = shop([deployment('web', 0), deployment('jobs', 0), idler({ wantIdle }, undefined, { annotations })])
    cluster.settle()
    cluster.want(false)
    expect(cluster.sizes()).toEqual({ web: 2, jobs: 7 })
    expect(annotationsOf(cluster)).toEqual({})
  },
)

test('an outdated copy does not count beside a status', () => {
  const annotations = annotationsOf(asleep())
  const cluster = shop([deployment('web', 0), deployment('jobs', 0), idler({}, { idled: false }, { annotations })])
  cluster.settle()
  expect(cluster.sizes()).toEqual({ web: 0, jobs: 0 })
})
