import type { KubeObject } from '../../effects/reference.js'
import type { Kind } from '../kinds/kind.js'

/** A kind, or a plural with its group, that `anyKind` stands for in the printed RBAC. */
export type KindInUse = (
  | Pick<Kind, 'apiVersion' | 'kind' | 'definition'>
  | { readonly group: string; readonly resource: string }
) & {
  /** Grants what is declared in `reads`, and nothing of `writes`. */
  readonly readOnly?: boolean
}

/** The objects that `reckon manifests` was given with `-f`. */
export type Configuration = {
  /** Those of this kind, in any version. One that does not decode ends the command, with its file and field. */
  list<Decoded extends KubeObject>(kind: Kind<Decoded>): readonly Decoded[]
}

/** Finds the kinds that an operator will work on. It is also asked when there are no files. */
export type KindsInUse = (configuration: Configuration) => readonly KindInUse[]
