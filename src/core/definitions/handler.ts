import { type Json, toJson } from '../../effects/json.js'
import { decodeOrThrow } from '../codecs/field-errors.js'
import type { Codec } from '../codecs/schema.js'

/** The simulated world beyond the cluster. It survives the operator's crashes. Replace values; do not edit them. */
export type Outside = Map<string, Json>

export type RealContext = { readonly signal: AbortSignal }
export type SimulatedContext = { readonly outside: Outside; readonly now: number }

/** Both forms fail by throwing. The error's `reason`, if it has one, reaches the reconciler. */
export type Implementations<Input, Output> = {
  readonly real?: (input: Input, context: RealContext) => Promise<Output>
  readonly simulated?: (input: Input, context: SimulatedContext) => Output
}

export type Handler = Implementations<Json, Json> & { readonly handles: 'effect' | 'loader'; readonly name: string }

/** Binds an effect type or a loader to the code that carries it out, for real and in the simulator. */
export function handle<Input, Output>(
  declaration: {
    readonly declares: 'effect' | 'loader'
    readonly name: string
    readonly input: Codec<Input>
    readonly output: Codec<Output>
  },
  { real, simulated }: Implementations<NoInfer<Input>, NoInfer<Output>>,
): Handler {
  const { declares, name } = declaration
  const decode = (input: Json): Input => decodeOrThrow(declaration.input, input, `The input of ${name}`)
  const encode = (output: Output): Json => toJson(declaration.output.encode(output))
  return {
    handles: declares,
    name,
    real: real && (async (input, context) => encode(await real(decode(input), context))),
    simulated: simulated && ((input, context) => encode(simulated(decode(input), context))),
  }
}
