import { type Controller, defineController, emitEvent, untypedKind } from '../../index.js'
import { showCondition } from './conditions.js'
import { kindKey } from './objects.js'
import type { Tracker } from './tracker.js'

/** Runs a tracker on every object of its kind. */
export const trackUsers = ({ kind, reads, writes, track }: Tracker): Controller =>
  defineController({
    name: `protection-track-${kindKey(kind).toLowerCase().replace(/\.$/, '')}`.slice(0, 128),
    // An object that does not fit its codec still needs what it refers to.
    for: untypedKind(kind),
    reads,
    writes: [...writes, [kind, 'status']],
    reconcile({ object, now, view }) {
      const { effects, problems } = track(view, object)
      const reason = 'ReferenceNotRecorded'
      const report = problems.length > 0 ? { status: false, reason, message: problems.join(' ') } : undefined
      return [
        ...problems.map((problem) => emitEvent(object, 'Warning', reason, problem)),
        ...effects,
        ...showCondition(view, now, object, 'ReferencesRecorded', report),
      ]
    },
  })
