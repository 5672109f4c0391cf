import * as E from 'fp-ts/lib/Either.js'
import type { CustomEffect, SingleEffect, WriteEffect } from '../../../effects/effect.js'
import type { Connection, ObjectRef, RawObject, TypeRef } from '../../../effects/reference.js'
import { isJsonArray } from '../../../util/json.js'
import { type ApiFailure, type ApiReply, type ApiRequest, type Scope, typeOfRequest } from '../../ports.js'
import type { Expectation } from '../cache/expectations.js'
import { expectationOf } from '../cache/informers.js'
import { type Acceptable, compatibleVersionsOf, sendInServedVersion } from '../cache/served-versions.js'
import type { Cause } from '../cause.js'
import type { CallResult, Sender } from '../runtime/commands.js'
import type { Task } from '../runtime/task.js'
import type { RunEnvironment } from '../view/observation.js'
import type { Timeline } from './timeline.js'
import type { WriteState } from './write-state.js'

/** The key or the admission request whose effects are carried out. */
export type RunOwner = {
  readonly sender: Omit<Sender, 'effect'>
  readonly writeState: WriteState
  /** The run's requests give way to those for fresh changes. */
  readonly isBulk?: boolean
  readonly timeline?: Timeline
  /** Removes from a text about the effect what may have been made from Secret data. */
  scrub(effect: WriteEffect, text: string): string
  /** Called after each write, with the object that it left. There is no object if the write removed it. */
  onWrite?(effect: WriteEffect, target: ObjectRef, object: RawObject | undefined): void
  /** Called before one of the run's effects changes a loader's entry, with the cause that its readers will be given. */
  onLoaderChange?(cause: Cause): void
  /** Called before each request, so that a run which waits for another cluster can give up its worker. */
  onRequest?(connection: Connection | undefined): void
}

/** The API servers and the handlers, as one run uses them. */
export class RunContext {
  constructor(
    readonly env: RunEnvironment,
    readonly owner: RunOwner,
  ) {}

  /**
   * If the request's version is not served, it is sent in one of `acceptable`: by default those that may be written.
   */
  send(
    connection: Connection | undefined,
    request: ApiRequest,
    effect?: SingleEffect,
    acceptable?: Acceptable,
  ): Task<ApiReply> {
    const { owner, env } = this
    owner.onRequest?.(connection)
    return sendInServedVersion(
      (each) => {
        const task = env.runtime.request(connection, each, this.senderOf(effect), owner.isBulk)
        return owner.timeline?.timeRequest(task, { connection, request: each, effect }) ?? task
      },
      request,
      (refused) => acceptable ?? this.writableVersions(typeOfRequest(refused)),
    )
  }

  call(effect: CustomEffect): Task<CallResult> {
    const { owner, env } = this
    const [object] = effect.objects ?? []
    if (object) owner.onRequest?.(object.connection)
    const task = env.runtime.call('effect', effect.name, effect.input, this.senderOf(effect), owner.isBulk)
    return owner.timeline?.timeCall(task, effect) ?? task
  }

  senderOf(effect?: SingleEffect): Sender {
    const { controller, key, isWebhook } = this.owner.sender
    return { controller, key, effect, isWebhook }
  }

  *get(
    ref: ObjectRef,
    acceptable: Acceptable,
    effect?: SingleEffect,
  ): Task<E.Either<ApiFailure, RawObject | undefined>> {
    const reply = yield* this.send(ref.connection, { verb: 'get', target: ref }, effect, acceptable)
    if (E.isRight(reply)) return E.right(reply.right.body as RawObject)
    return reply.left.code === 404 ? E.right(undefined) : reply
  }

  *list(
    connection: Connection | undefined,
    scope: Scope,
    acceptable: Acceptable,
    effect?: SingleEffect,
  ): Task<E.Either<ApiFailure, readonly RawObject[]>> {
    const reply = yield* this.send(connection, { verb: 'list', scope }, effect, acceptable)
    if (E.isLeft(reply)) return reply.left.code === 404 ? E.right([]) : reply
    const { items } = reply.right.body
    return E.right(isJsonArray(items) ? (items as readonly RawObject[]) : [])
  }

  /** Keeps the key from running again until its view shows this version of the object, or shows that it is gone. */
  awaitInView(ref: ObjectRef, object: RawObject | undefined, goneUid?: string, isOwnWrite = false): void {
    const expectation: Expectation = object
      ? expectationOf(object, isOwnWrite ? ref : undefined)
      : { type: 'gone', uid: goneUid }
    this.env.informers.expect(ref, expectation, this.owner.writeState)
    this.env.loads.saw(ref, object)
  }

  /** Reads what the server really holds, and has the key wait until its view shows that. */
  *lookAgain(ref: ObjectRef): Task<E.Either<ApiFailure, RawObject | undefined>> {
    // The uids are taken first. A new object of the same name may reach the view during the request, and is not gone.
    const cachedUids = this.env.informers.copiesOf(ref).map(({ metadata }) => metadata.uid)
    const found = yield* this.get(ref, 'any')
    if (E.isLeft(found)) return found
    if (found.right) this.awaitInView(ref, found.right)
    else if (cachedUids.length === 0) this.env.loads.saw(ref, undefined)
    else for (const uid of new Set(cachedUids)) this.awaitInView(ref, undefined, uid)
    return found
  }

  private writableVersions({ apiVersion, kind }: TypeRef): Acceptable {
    const declared = this.env.writtenKinds.filter((each) => each.apiVersion === apiVersion && each.kind === kind)
    return declared.flatMap(compatibleVersionsOf)
  }
}
