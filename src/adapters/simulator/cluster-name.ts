import { type Connection, qualifiedName } from '../../effects/reference.js'

/** A kubeconfig Secret stands for the simulated cluster that is named `namespace/name` after it. */
export const clusterNameOf = (connection: Connection | undefined): string | undefined =>
  typeof connection === 'object' ? qualifiedName(connection.secret) : connection
