/** Objects are loaded into the simulator, and a simple controller gives each a status. */
import * as t from 'io-ts'
import { defineController, defineKind, patchStatus } from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { compareTenfold } from './support/measure.js'

const Greeting = defineKind({
  group: 'example.dev',
  version: 'v1',
  kind: 'Greeting',
  scope: 'Namespaced',
  spec: t.type({ guest: t.string }),
  status: t.partial({ text: t.string }),
})

const greeter = defineController({
  name: 'greeter',
  for: Greeting,
  writes: [[Greeting, 'status']],
  reconcile: ({ object }) => [
    patchStatus(object, (status) => {
      status.text = `Hello, ${object.spec.guest}`
    }),
  ],
})

function greeting(count: number) {
  const objects = Array.from({ length: count }, (_, number) =>
    Greeting.make({
      metadata: { namespace: 'default', name: `greeting-${number}` },
      spec: { guest: `guest ${number}` },
    }),
  )
  return () => {
    const cluster = simulate(greeter, objects)
    cluster.settle()
    const greeted = cluster.server.objects().filter(({ kind, status }) => kind === 'Greeting' && status).length
    if (greeted !== count) throw new Error(`Only ${greeted} of ${count} objects have a status.`)
    return cluster
  }
}

export const run = (): Promise<void> => compareTenfold('Objects loaded and settled', 10_000, greeting, { atMost: 11 })
