import * as E from 'fp-ts/lib/Either.js'
import { refOf } from '../../effects/origin.js'
import type { RawObject } from '../../effects/reference.js'
import { clusterNameOf } from '../simulator/cluster-name.js'
import type { Universe } from '../simulator/universe.js'
import type { ObjectProblem } from './types.js'

/** What each controller's `problems` says of its objects, as they end up. */
export const problemsIn = (universe: Universe): ObjectProblem[] =>
  universe.operator.controllers.flatMap(({ name: controller, problems }) => {
    if (problems === undefined) return []
    const { kind, connection, namespace, name, selector: labels } = problems.watch
    const fields = name === undefined ? undefined : { 'metadata.name': name }
    const scope = { apiVersion: kind.apiVersion, kind: kind.kind, namespace, labels, fields }
    const reply = universe.server(clusterNameOf(connection)).request({ verb: 'list', scope })
    // A kind that cannot be listed, or an object that does not decode, is reported as such already.
    return (E.isRight(reply) ? (reply.right.body.items as RawObject[]) : [])
      .map((stored) => kind.decode(stored, connection))
      .filter(E.isRight)
      .flatMap(({ right: object }) =>
        problems.of(object).map((message) => ({ controller, key: refOf(object), message })),
      )
  })
