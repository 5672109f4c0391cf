import { type Connection, qualifiedName } from '../../effects/reference.js'

/** A kubeconfig Secret with no name of its own stands for the simulated cluster named `namespace/name` after it. */
export function clusterNameOf(connection: Connection | undefined): string | undefined {
  if (typeof connection !== 'object') return connection
  return connection.secret && (connection.name ?? qualifiedName(connection.secret))
}
