import * as E from 'fp-ts/lib/Either.js'
import { isDnsSubdomain } from '../../core/names.js'
import { notServed, type ServedResource, versionsOf } from '../../core/ports.js'
import { groupOf, joinApiVersion, kindId, splitApiVersion, type TypeRef, versionPath } from '../../effects/reference.js'
import { fieldOf, type Json, type JsonObject } from '../../util/json.js'
import { type Outcome, unreachable } from './failures.js'
import type { Http } from './http.js'
import { itemsOf, textOf } from './response-fields.js'
import type { Send } from './retries.js'
import { timeLeft, type WaitLimits, within } from './waits.js'

type Kinds = ReadonlyMap<string, ServedResource>

function kindsIn(apiVersion: string, document: JsonObject | undefined): Kinds {
  const entries = itemsOf(document, 'resources')
  const names = entries.flatMap((entry) => textOf(entry, 'name') ?? [])
  const kinds = new Map<string, ServedResource>()
  for (const entry of entries) {
    const plural = textOf(entry, 'name')
    const kind = textOf(entry, 'kind')
    if (plural === undefined || kind === undefined || plural.includes('/') || kinds.has(kind)) continue
    kinds.set(kind, {
      apiVersion,
      kind,
      plural,
      namespaced: fieldOf(entry, 'namespaced') === true,
      shortNames: itemsOf(entry, 'shortNames').filter((name) => typeof name === 'string'),
      subresources: names.filter((name) => name.startsWith(`${plural}/`)).map((name) => name.slice(plural.length + 1)),
    })
  }
  return kinds
}

function versionsIn(group: Json | undefined): string[] {
  const entries = [fieldOf(group, 'preferredVersion'), ...itemsOf(group, 'versions')]
  return [...new Set(entries.flatMap((entry) => textOf(entry, 'version') ?? []))]
}

function couldBeServed(apiVersion: string): boolean {
  const { group, version } = splitApiVersion(apiVersion)
  return apiVersion === 'v1' || (isDnsSubdomain(group) && isDnsSubdomain(version))
}

const isAbsence = (found: Outcome<ServedResource>): boolean => E.isLeft(found) && found.left.reason === 'NotServed'

/** Asks about one group and version at a time, so that a broken group affects no other. */
export class Discovery {
  readonly #http: Http
  readonly #send: Send
  readonly #known = new Map<string, Kinds>()
  readonly #inFlight = new Map<string, Promise<Outcome<Kinds>>>()
  /** Ids of the kinds that have been served in some version, and have not been found to be removed since. */
  readonly #seen = new Set<string>()

  constructor(http: Http, send: Send) {
    this.#http = http
    this.#send = send
  }

  /** Only served kinds are cached. For any other kind, the server is asked each time. */
  async resolve(type: TypeRef, limits: WaitLimits): Promise<Outcome<ServedResource>> {
    const known = this.#known.get(type.apiVersion)?.get(type.kind)
    return known === undefined ? this.refresh(type, limits) : E.right(known)
  }

  async refresh(type: TypeRef, limits: WaitLimits): Promise<Outcome<ServedResource>> {
    const first = await this.#find(type, limits)
    if (!isAbsence(first) || !this.#seen.has(kindId(type))) return first
    // When one edit of a CRD retires a version and adds another, discovery may list neither for a moment.
    await this.#http.waits.sleep(Math.min(this.#http.settings.removalDelay, timeLeft(limits)), limits.signal)
    if (timeLeft(limits) <= 0) return E.left(unreachable(`${type.kind} has just left discovery, perhaps only briefly`))
    const second = await this.#find(type, limits)
    if (isAbsence(second)) this.#seen.delete(kindId(type))
    return second
  }

  /** Every kind of a group, its preferred version first. */
  async group(group: string, limits: WaitLimits): Promise<Outcome<readonly ServedResource[]>> {
    const versions = await this.#versions(group, limits)
    if (E.isLeft(versions)) return versions
    const asked = versions.right.map((version) => this.#kinds(joinApiVersion(group, version), limits))
    const answers = E.sequenceArray(await Promise.all(asked))
    return E.isLeft(answers) ? answers : E.right(answers.right.flatMap((kinds) => [...kinds.values()]))
  }

  async #find(type: TypeRef, limits: WaitLimits): Promise<Outcome<ServedResource>> {
    const kinds = await this.#kinds(type.apiVersion, limits)
    if (E.isLeft(kinds)) return kinds
    const resource = kinds.right.get(type.kind)
    if (resource) return E.right(resource)
    const group = await this.group(groupOf(type), limits)
    if (E.isLeft(group)) return group
    const justInstalled = group.right.find((each) => each.apiVersion === type.apiVersion && each.kind === type.kind)
    return justInstalled ? E.right(justInstalled) : E.left(notServed(type, versionsOf(type, group.right)))
  }

  async #versions(group: string, limits: WaitLimits): Promise<Outcome<readonly string[]>> {
    if (group === '') return E.right(['v1'])
    if (!isDnsSubdomain(group)) return E.right([])
    const document = await this.#read(`/apis/${group}`, 'versions', limits)
    if (E.isLeft(document)) return document
    if (document.right) return E.right(versionsIn(document.right))
    // A gateway that has lost its route answers 404 too, so only the list of groups proves that one is missing.
    const list = await this.#read('/apis', 'groups', limits)
    if (E.isLeft(list)) return list
    if (list.right === undefined) return this.#notKubernetes('/apis')
    const isListed = itemsOf(list.right, 'groups').some((each) => textOf(each, 'name') === group)
    return isListed ? this.#notKubernetes(`/apis/${group}`) : E.right([])
  }

  async #kinds(apiVersion: string, limits: WaitLimits): Promise<Outcome<Kinds>> {
    if (!couldBeServed(apiVersion)) return E.right(new Map())
    const answer = this.#inFlight.get(apiVersion) ?? this.#ask(apiVersion)
    this.#inFlight.set(apiVersion, answer)
    return this.#http.waits.join(this.#http.origin, limits, answer)
  }

  async #ask(apiVersion: string): Promise<Outcome<Kinds>> {
    const document = await this.#read(versionPath(apiVersion), 'resources', within(this.#http.settings.requestTimeout))
    this.#inFlight.delete(apiVersion)
    if (E.isLeft(document)) return document
    const kinds = kindsIn(apiVersion, document.right)
    for (const resource of kinds.values()) this.#seen.add(kindId(resource))
    if (kinds.size > 0) this.#known.set(apiVersion, kinds)
    else this.#known.delete(apiVersion)
    return E.right(kinds)
  }

  /** Gives nothing if the path is not found. */
  async #read(path: string, field: string, limits: WaitLimits): Promise<Outcome<JsonObject | undefined>> {
    const answer = await this.#send({ method: 'GET', path }, limits)
    if (E.isRight(answer) && Object.hasOwn(answer.right.body, field)) return E.right(answer.right.body)
    if (E.isRight(answer)) return this.#notKubernetes(path)
    if (answer.left.code !== 404) return answer
    // Every API server has the core group, so a 404 for that comes from some other kind of server.
    return path === versionPath('v1') ? this.#notKubernetes(path) : E.right(undefined)
  }

  #notKubernetes(path: string): Outcome<never> {
    return E.left(unreachable(`${this.#http.origin} does not answer for ${path} as a Kubernetes API server does`))
  }
}
