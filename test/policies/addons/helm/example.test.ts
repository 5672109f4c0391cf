import { readFileSync } from 'node:fs'
import { ConfigMap, parseManifests } from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { expect, test } from 'vitest'
import { operator } from '../../../../examples/helm/in-place.js'
import { at, cluster } from '../support.js'

test("the manual's profile is deployed with the manual's handler", () => {
  const profiles = parseManifests(readFileSync('examples/helm/site.yaml', 'utf8'), 'site.yaml').right
  const home = simulate(operator, [cluster(), ...profiles], { impliedClusters: true })
  home.settle()
  expect(home.on('north/oslo').get(ConfigMap, at('apps/web')).data).toEqual({ greeting: 'Hello from oslo' })
})
