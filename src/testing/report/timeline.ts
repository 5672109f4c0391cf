import { formatDuration } from '../../core/codecs/duration.js'
import { redactStep } from '../../core/engine/redact.js'
import { refOf } from '../../effects/origin.js'
import { describeRef, inCluster } from '../../effects/reference.js'
import type { Detail, Entry, Run } from '../play/record.js'
import type { Stage } from '../play/stage.js'
import type { PersonMove } from '../scenario.js'
import { subjectOf } from '../world.js'
import type { Secrecy } from './secrecy.js'
import { describeSight } from './sight.js'
import { describeRequest, describeStored, literal, showValue } from './words.js'

function describeFault({ move, request }: Extract<Entry, { type: 'fault' }>): string {
  const asked = request ? `"${describeRequest(request)}"` : ''
  const when = request ? ` just before ${asked}` : ''
  const caches = 'kind' in move && move.kind ? `cache of ${move.kind}` : 'whole cache'
  const cluster = 'cluster' in move && move.cluster ? `cluster ${move.cluster}` : 'the API server'
  return {
    crash: `FAULT: the operator crashes${when}, and restarts`,
    downtime: `FAULT: the operator goes down${when}`,
    overlap: 'FAULT: a second replica starts while the first still runs',
    staleRestart: `FAULT: the operator restarts${when}, with its ${caches} from an older snapshot`,
    lostReply: `FAULT: ${asked} is carried out, but its reply is lost`,
    conflict: `FAULT: ${asked} is refused with 409`,
    throttle: `FAULT: ${asked} is refused with 429`,
    serverError: `FAULT: ${asked} fails with 500`,
    slowRequest: `FAULT: ${asked} is held up on its way`,
    lag: `FAULT: the operator's ${caches} stops moving`,
    missedVersions: 'FAULT: the cache lists again, and never sees the versions in between',
    outage: `FAULT: the operator is cut off from ${cluster}`,
    clockDrift: 'FAULT: from now on, each run that writes takes a second',
    catchUp: 'The cache catches up, one version at a time',
    recover: 'Faults stop: one replica runs, and its cache catches up',
  }[move.do]
}

function describeIntent(move: PersonMove): string {
  if (move.do === 'action')
    return `Someone does "${move.name}"${move.input === undefined ? '' : ` with ${literal(move.input)}`}`
  if (move.do === 'undo') return 'Someone undoes the last edit'
  const object = `${move.object}${inCluster(move.cluster)}`
  if (move.do === 'recreate') return `Someone creates ${object} again`
  if (move.do === 'delete') {
    return `Someone deletes ${object}${move.propagation ? ` (${move.propagation.toLowerCase()})` : ''}`
  }
  return `Someone ${move.do}s ${object}`
}

/** Puts a played scenario into words. */
export class Timeline {
  private readonly introduced = new Set<Run>()

  constructor(
    private readonly stage: Stage,
    private readonly secrecy: Secrecy,
  ) {}

  /** Each step is a headline and the lines under it. */
  steps(): string[][] {
    let time = this.stage.setup.start.now
    return this.stage.journal.entries.map((entry) => {
      const [headline, ...details] = this.linesOf(entry)
      const later = entry.at > time ? `[${formatDuration(entry.at - time).replace(/(?<=[hm])0[ms]/g, '')} later] ` : ''
      time = entry.at
      return [later + headline, ...details].map((line) => this.secrecy.scrub(line))
    })
  }

  private linesOf(entry: Entry): string[] {
    if (entry.type === 'person') return this.personLines(entry)
    const details = entry.details.flatMap((detail) => this.describe(detail, entry))
    switch (entry.type) {
      case 'fault':
        return [describeFault(entry), ...details]
      case 'wait':
        return [`The clock runs for ${entry.move.for}`, ...details]
      case 'resync':
        return ['Every key is run again, as after a resync', ...details]
      case 'cluster':
        return ["Kubernetes' own controllers act", ...details]
      case 'run':
        return [...this.introduce(entry.run), ...details]
    }
  }

  private introduce(run: Run): string[] {
    const who = `${run.controller}${run.replica > 0 ? ` (replica ${run.replica})` : ''}`
    if (this.introduced.has(run)) return [`${who} goes on with its run for ${describeRef(run.key)}`]
    this.introduced.add(run)
    return [`${who} runs for ${describeRef(run.key)}`, ...describeSight(run, this.stage.journal.history, this.secrecy)]
  }

  /** A plain move is told by the change that it made. */
  private personLines(entry: Extract<Entry, { type: 'person' }>): string[] {
    const { move } = entry
    const isImplied = (detail: Detail): boolean => detail.type === 'change' && detail.change.actor === 'loader'
    const details = entry.details.filter((detail) => !isImplied(detail))
    const [first, ...rest] = details.flatMap((detail) => this.describe(detail, entry))
    if (first === undefined) return [`${describeIntent(move)}, which changes nothing`]
    if (
      details[0]?.type !== 'change' ||
      details[0].change.by !== 'person' ||
      move.do === 'action' ||
      move.do === 'undo'
    ) {
      return [describeIntent(move), first, ...rest]
    }
    if (move.do === 'create' || move.do === 'edit') return [`Someone ${first}`, ...rest]
    return [describeIntent(move) + (/, which waits.*/.exec(first)?.[0] ?? ''), ...rest]
  }

  private describe(detail: Detail, entry: Entry): string[] {
    const { secrecy } = this
    switch (detail.type) {
      case 'change': {
        const { by, actor, cluster, before, after } = detail.change
        const subject = subjectOf(detail.change)
        if (by === 'cluster' && subject.kind === 'Event') return []
        const words = describeStored(describeRef(refOf(subject, cluster)), before, after, secrecy.hidesObject(subject))
        if (by === 'operator' && (entry.type !== 'run' || entry.run.controller !== actor)) return [`${actor} ${words}`]
        return [by === 'cluster' ? `${entry.type === 'cluster' ? '' : 'then '}${actor} ${words}` : words]
      }
      case 'outside': {
        const key = secrecy.hides() ? 'an entry' : literal(detail.key)
        if (detail.after === undefined) return [`removes ${key} outside`]
        return [`sets ${key} outside to ${showValue(detail.after, secrecy.hides())}`]
      }
      case 'request': {
        const asked = `sends "${describeRequest(detail.request)}"`
        return [detail.refusal ? `${asked}, which is refused (${detail.refusal})` : `${asked}, which changes nothing`]
      }
      case 'refusal':
        return [`is refused: ${detail.message}`]
      case 'end': {
        const { outcome } = redactStep(detail.step)
        if (outcome.type === 'threw') return ['throws']
        return ['message' in outcome ? `fails: ${outcome.message}` : 'stops, since something that it read has changed']
      }
    }
  }
}
