// What kube-controller-manager's ttl-after-finished-controller does.
import { defineController, isTerminating, Job, remove, requeueAt, SECOND } from 'kube-reckon'

const isEnding = ({ type, status }) => (type === 'Complete' || type === 'Failed') && status === 'True'

export default defineController({
  name: 'expire-jobs',
  for: Job,
  writes: [[Job, 'delete']],
  reconcile: ({ object, now }) => {
    const ending = object.status?.conditions?.find(isEnding)
    const ttl = object.spec.ttlSecondsAfterFinished
    if (ending === undefined || ttl === undefined || isTerminating(object)) return []
    const deadline = Date.parse(ending.lastTransitionTime) + ttl * SECOND
    return [now >= deadline ? remove(object, { propagation: 'Foreground' }) : requeueAt(deadline)]
  },
})
