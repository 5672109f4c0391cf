import { kindId } from '../../effects/reference.js'
import type { Kind } from '../kinds/kind.js'
import type { Controller } from './controller.js'
import { anyKind, withDerivedReads } from './declarations.js'
import type { Handler } from './handler.js'

export type Operator = {
  readonly name: string
  readonly controllers: readonly Controller[]
  readonly handlers: readonly Handler[]
  /** The kinds whose CRDs it ships. */
  readonly kinds: readonly Kind[]
}

export type OperatorDefinition = {
  readonly name: string
  readonly controllers?: readonly Controller[]
  readonly handlers?: readonly Handler[]
  /** Kinds to ship beyond those that the controllers declare. */
  readonly kinds?: readonly Kind[]
  /** Operators whose parts become this one's, such as the ready policies. */
  readonly include?: readonly Operator[]
}

const declaredKinds = ({ reads, writes }: Controller): Kind[] =>
  [...withDerivedReads(reads).flatMap(({ watches }) => watches), ...writes.kinds].flatMap(({ kind }) =>
    kind === anyKind ? [] : kind,
  )

export function defineOperator(definition: OperatorDefinition): Operator {
  const parts = [...(definition.include ?? []), definition]
  const controllers = [...new Set(parts.flatMap((part) => part.controllers ?? []))]
  const twice = controllers.find(({ name }, at) => controllers.findIndex((other) => other.name === name) < at)
  if (twice) throw new Error(`Operator ${definition.name} has two controllers named ${twice.name}. Rename one.`)

  const kinds = [...controllers.flatMap(declaredKinds), ...parts.flatMap((part) => part.kinds ?? [])].filter(
    (kind) => kind.definition && !kind.definition.external,
  )
  return {
    name: definition.name,
    controllers,
    handlers: parts.flatMap((part) => part.handlers ?? []),
    kinds: [...new Map(kinds.map((kind) => [`${kindId(kind)}|${kind.apiVersion}`, kind])).values()],
  }
}

/** Wherever an operator is expected, one controller will do. */
export const asOperator = (subject: Operator | Controller): Operator =>
  'controllers' in subject ? subject : defineOperator({ name: subject.name, controllers: [subject] })

/** The last one wins, so an operator can replace a handler that it includes. */
export const findHandler = (operator: Operator, handles: Handler['handles'], name: string): Handler | undefined =>
  operator.handlers.findLast((handler) => handler.handles === handles && handler.name === name)
