import { type Connection, connectionId } from '../../../effects/reference.js'
import type { Json } from '../../../util/json-types.js'
import type { ApiReply, ApiRequest } from '../../ports.js'
import type { CallCommand, CallResult, Notice, RequestCommand, RuntimeCommand, Sender } from './commands.js'
import { ConcurrencyLimiter } from './limiter.js'
import { setNewest } from './lru.js'
import type { Settings } from './settings.js'
import { handlerName, SlowCalls } from './slow-calls.js'
import { suspend, type Task } from './task.js'
import { Timers } from './timers.js'

const MOST_WARNINGS = 1000

/** What every part of the engine shares: the time that it was last told, its timers, and its way to the adapter. */
export class Runtime {
  now = 0
  readonly timers = new Timers()
  private lastId = 0
  private readonly unanswered = new Map<number, (answer: never) => void>()
  private readonly requests: ConcurrencyLimiter
  private readonly calls: ConcurrencyLimiter
  private readonly warnings = new Map<string, true>()
  private readonly slowCalls = new SlowCalls(this)

  constructor(
    readonly settings: Settings,
    readonly random: () => number,
    readonly emit: (command: RuntimeCommand) => void,
  ) {
    this.requests = new ConcurrencyLimiter(settings.maxInFlight)
    this.calls = new ConcurrencyLimiter(settings.maxInFlight)
  }

  newId(): number {
    return ++this.lastId
  }

  notice(level: Notice['level'], message: string): void {
    this.emit({ type: 'notice', level, message })
  }

  /** For a problem that every object of a kind would report again. */
  warnOnce(message: string): void {
    if (!this.warnings.has(message)) this.notice('warn', message)
    setNewest(this.warnings, message, true, MOST_WARNINGS)
  }

  /** If too many requests are in flight, one that `isBulk` lets those for fresh changes go first. */
  request(connection: Connection | undefined, request: ApiRequest, sender?: Sender, isBulk = false): Task<ApiReply> {
    const command: RequestCommand = { type: 'request', id: this.newId(), connection, request, sender }
    return this.send(this.requests, connectionId(connection), command, isBulk)
  }

  *call(handles: CallCommand['handles'], name: string, input: Json, sender?: Sender, isBulk = false): Task<CallResult> {
    const command: CallCommand = { type: 'call', id: this.newId(), handles, name, input, sender }
    this.slowCalls.began(command)
    const result = yield* this.send<CallResult>(this.calls, handlerName(command), command, isBulk)
    this.slowCalls.ended(command)
    return result
  }

  answer(id: number, answer: ApiReply | CallResult): void {
    const resume = this.unanswered.get(id)
    this.unanswered.delete(id)
    resume?.(answer as never)
  }

  /** Returns the time at which to try again after this many failures in a row. */
  retryTime(failures: number): number {
    const { base, cap } = this.settings.backoff
    return this.now + Math.ceil((Math.min(cap, base * 2 ** (failures - 1)) * (1 + this.random())) / 2)
  }

  private send<Answer>(
    limiter: ConcurrencyLimiter,
    name: string,
    command: RequestCommand | CallCommand,
    isBulk: boolean,
  ): Task<Answer> {
    return suspend((resume) => {
      this.unanswered.set(command.id, (answer) => {
        limiter.release(name)
        resume(answer)
      })
      limiter.acquire(name, () => this.emit(command), isBulk)
    })
  }
}
