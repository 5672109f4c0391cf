/** Faults of Pods, their images and their claims. */

import * as E from 'fp-ts/lib/Either.js'
import type { Environment } from '../../adapters/simulator/environment.js'
import { isTerminating } from '../../core/recipes/metadata.js'
import { mapTexts, textsIn } from '../../core/secrecy/redacted.js'
import { valueAt } from '../../effects/change.js'
import { refOf } from '../../effects/origin.js'
import { inCluster, qualifiedName, type RawObject } from '../../effects/reference.js'
import { HOUR } from '../../util/duration.js'
import { canonicalJson, type JsonObject } from '../../util/json.js'
import { distinctBy } from '../../util/lists.js'
import { writtenFields } from '../differences.js'
import type { Runner } from '../play/runner.js'
import { allows, generatorFor, generatorsIn, hasRandomName, objectsFor, targetOf } from '../play/targets.js'
import { clusterField, type FaultMove, type Target } from '../scenario.js'
import { beginLasting, type FaultType, type MoveNamed, RECOVER, type Situation } from './fault-type.js'
import { imagesOf, isMistyped, mistyped, withImagesCorrected } from './images.js'

export type PodInCluster = { readonly pod: RawObject; readonly cluster?: string }

export const podsIn = ({ servers }: Environment): PodInCluster[] =>
  [...servers].flatMap(([cluster, server]) =>
    server.objects().flatMap((pod) => (pod.kind === 'Pod' && !isTerminating(pod) ? { pod, cluster } : [])),
  )

const runningPodsIn = (environment: Environment): PodInCluster[] =>
  podsIn(environment).filter(({ pod }) => valueAt(pod, ['status', 'phase']) === 'Running')

/** A generated name changes whenever an earlier move does, so a move gives only its start, less any hash of the template. */
function podTarget({ pod, cluster }: PodInCluster): Target {
  const { namespace, name, generateName, labels } = pod.metadata
  const start = generateName?.replace(`${labels?.['pod-template-hash']}-`, '')
  return {
    object: `Pod ${qualifiedName({ namespace, name: hasRandomName(pod) ? `${start}*` : name })}`,
    ...clusterField(cluster),
  }
}

/**
 * These faults strike only between runs. No operator can keep a Pod from failing just after it has read that the Pod
 * is ready, so a property that broke in that way would be a false alarm.
 */
function podFault(
  name: 'podCrash' | 'eviction',
  words: string,
  strike: (runner: Runner, victim: PodInCluster) => boolean,
): FaultType<MoveNamed<'podCrash'>> {
  return {
    weight: 1.5,
    beginnings: ({ environment, pending }) =>
      pending
        ? []
        : distinctBy(
            runningPodsIn(environment).map((each) => ({ do: name, ...podTarget(each) })),
            canonicalJson,
          ),
    inject({ object, cluster }, { runner }) {
      if (runner.replicas.some(({ process }) => process.pending.size > 0)) return false
      const victim = runningPodsIn(runner.environment).find(
        (each) =>
          each.cluster === cluster &&
          [podTarget(each).object, `Pod ${qualifiedName(each.pod.metadata)}`].includes(object),
      )
      return victim !== undefined && strike(runner, victim)
    },
    describe: ({ object, cluster }) => `FAULT: ${object}${inCluster(cluster)} ${words}`,
  }
}

export const podCrash = podFault('podCrash', 'crashes', ({ journal }, { pod, cluster }) => {
  return journal.world.on(cluster).killPod(pod)
})

export const eviction = podFault('eviction', 'is evicted', ({ environment }, { pod, cluster }) =>
  E.isRight(environment.server(cluster).request({ verb: 'evict', target: refOf(pod) })),
)

/** A fault that holds up new Pods or claims is offered before a user's move, if the operator may have any. */
const inClustersWith =
  (name: 'imagePullFailure' | 'lateClaim', kind: string) =>
  ({ setup, pending, environment }: Situation): FaultMove[] =>
    pending || !setup.coverage.kinds.has(kind)
      ? []
      : [...environment.servers.keys()].map((cluster) => ({ do: name, ...clusterField(cluster) }))

export const imagePullFailure: FaultType<MoveNamed<'imagePullFailure'>> = {
  weight: 1,
  beginnings: inClustersWith('imagePullFailure', 'Pod'),
  ending: RECOVER,
  inject({ cluster }, { runner }) {
    let isFailing = true
    // Once the fault is over the rule matches nothing, so that earlier rules count again.
    const isHit = (pod: RawObject): boolean => isFailing && valueAt(pod, ['status', 'phase']) !== 'Running'
    const setFailing = (value: boolean) => () => {
      isFailing = value
      runner.journal.world.on(cluster).setPodBehaviour(isHit, 'neverPulls')
    }
    return beginLasting(runner, `imagePullFailure ${cluster}`, setFailing(true), setFailing(false))
  },
  describe: ({ cluster }) => `FAULT: new Pods${inCluster(cluster)} cannot pull their images`,
}

export const lateClaim: FaultType<MoveNamed<'lateClaim'>> = {
  weight: 1,
  beginnings: inClustersWith('lateClaim', 'PersistentVolumeClaim'),
  ending: RECOVER,
  inject({ cluster }, { runner }) {
    const { controllers } = runner.setup.suite
    const usual = (typeof controllers === 'object' && controllers.delays?.bind) || 0
    const delay = (bind: number) => () => runner.journal.world.on(cluster).setDelays({ bind })
    return beginLasting(runner, `lateClaim ${cluster}`, delay(HOUR), delay(usual))
  },
  describe: ({ cluster }) => `FAULT: new claims${inCluster(cluster)} take an hour to bind`,
}

/**
 * Each image that a Pod runs and that stands, whole, in the spec of an object that users edit. Where the operator builds
 * the image from a version, it may count on something else to vet that version, so only a scenario that says so mistypes it.
 */
function mistypableImages({ setup, environment, pending }: Situation): FaultMove[] {
  const images = new Set(pending ? [] : podsIn(environment).flatMap(({ pod }) => imagesOf(pod)))
  if (images.size === 0) return []
  return generatorsIn(setup, environment)
    .filter((generator) => allows(generator, 'edit'))
    .flatMap((generator) =>
      objectsFor(generator, environment).flatMap((object) =>
        [...new Set(textsIn(object.spec))]
          .filter((text) => images.has(text) && !isMistyped(text))
          .map(
            (image): FaultMove => ({
              do: 'badImage',
              ...targetOf(setup, object, object.metadata, generator.cluster),
              image,
            }),
          ),
      ),
    )
}

export const badImage: FaultType<MoveNamed<'badImage'>> = {
  weight: 6,
  beginnings: mistypableImages,
  ending: RECOVER,
  inject(move, { runner, users }) {
    const mistype = (fields: JsonObject): JsonObject => ({
      ...fields,
      spec: mapTexts(fields.spec, (text) => (text === move.image ? mistyped(text) : text)),
    })
    const object = users.find(move)
    const right = object ? writtenFields(object) : {}
    // A rule such as "the version cannot go down" might accept the mistake and then refuse its correction.
    const problems = generatorFor(runner.setup, runner.environment, move)?.shape?.problemsIn(right, mistype(right))
    if (problems?.length || !users.rewrite(move, mistype)) return false
    runner.lastingFaults.set(`badImage ${move.cluster} ${move.object}`, () => users.rewrite(move, withImagesCorrected))
    return true
  },
  describe: () => 'FAULT: someone mistypes an image',
}
