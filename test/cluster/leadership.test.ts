import { beforeAll, expect, test } from 'vitest'
import { install, startReplica } from '../manager/replicas.js'
import { describeWithCluster, useControlPlane } from '../support/cluster.js'
import { eventually, kill } from '../support/control-plane.js'

const [LEASE, DEADLINE, RETRY] = [8000, 6000, 2000]

describeWithCluster('replicas on a real server, with the RBAC that they print', () => {
  const cluster = useControlPlane({ audit: true })
  const deployment = {}

  beforeAll(async () => {
    Object.assign(deployment, await install(cluster, ['--operator', 'test/manager/tickets.ts']))
  })

  const get = async (path) => (await cluster.api('GET', path)).body
  const leases = '/apis/coordination.k8s.io/v1/namespaces/tickets-system/leases'
  const leaseOf = async (name) => (await get(`${leases}/${name}`)).spec
  const ticketsIn = (namespace) => `/apis/example.dev/v1/namespaces/${namespace}/tickets`

  /** Each test has a namespace and a Lease of one name. The rate limit keeps work under way for a signal to hit. */
  async function start(name, count, flags = []) {
    await cluster.api('POST', '/api/v1/namespaces', { metadata: { name } })
    const all = [
      `--leader-election-id=${name}`,
      `--watch-namespace=${name}`,
      `--leader-elect-lease-duration=${LEASE}ms`,
      `--leader-elect-renew-deadline=${DEADLINE}ms`,
      `--leader-elect-retry-period=${RETRY}ms`,
      '--rate-limit-requests-per-second=30',
      '--rate-limit-max-requests=1',
      '--workers=4',
      ...flags,
    ]
    return Promise.all(Array.from({ length: count }, () => startReplica(cluster, deployment, all)))
  }

  async function addTickets(namespace, prefix, count) {
    const ticket = (at) => ({ apiVersion: 'example.dev/v1', kind: 'Ticket', metadata: { name: `${prefix}-${at}` } })
    await Promise.all(Array.from({ length: count }, (_, at) => cluster.api('POST', ticketsIn(namespace), ticket(at))))
  }

  async function expectOneReceiptEach(namespace) {
    const tickets = await eventually(async () => {
      const { items } = await get(ticketsIn(namespace))
      return items.every(({ status }) => status?.done) && items
    })
    const { items } = await get(`/api/v1/namespaces/${namespace}/configmaps`)
    expect(items.map(({ metadata }) => metadata.labels.ticket).sort()).toEqual(
      tickets.map(({ metadata }) => metadata.name).sort(),
    )
  }

  const leaderOf = (name, replicas) =>
    eventually(async () => {
      const { holderIdentity } = await leaseOf(name)
      return replicas.find(({ identity }) => identity === holderIdentity)
    })

  /** Signals the leader in the middle of its work, and times the first write of the next. */
  async function interrupt(name, replicas, signal) {
    const leader = await leaderOf(name, replicas)
    const others = replicas.filter((replica) => replica !== leader)
    const written = leader.writeTimes().length
    await addTickets(name, signal.toLowerCase(), 40)
    await eventually(() => leader.writeTimes().length > written)
    expect(others.flatMap((other) => other.writeTimes())).toEqual([])
    const signalledAt = Date.now()
    leader.child.kill(signal)

    const successor = await leaderOf(name, others)
    await expectOneReceiptEach(name)
    const firstWrite = Math.min(...successor.writeTimes())
    console.info(`${signal}: the next leader first wrote after ${firstWrite - signalledAt} ms`)
    return { leader, others, firstWrite, failover: firstWrite - signalledAt }
  }

  test('kill -9, SIGSTOP and SIGTERM of the leader of three lose and double nothing, and fail over in time', async () => {
    const killed = await interrupt('single', await start('single', 3), 'SIGKILL')
    expect(killed.failover).toBeLessThanOrEqual(LEASE + 2 * RETRY)

    const frozen = await interrupt('single', [...killed.others, ...(await start('single', 1))], 'SIGSTOP')
    expect(frozen.failover).toBeLessThanOrEqual(LEASE + 2 * RETRY)
    frozen.leader.child.kill('SIGCONT')
    expect(await frozen.leader.exitCode).toBe(1)
    expect(frozen.leader.lines.at(-1)).toMatch(/^error: Lost Lease tickets-system\/single/)
    expect(Math.max(...frozen.leader.writeTimes())).toBeLessThan(frozen.firstWrite)

    const stopped = await interrupt('single', [...frozen.others, ...(await start('single', 1))], 'SIGTERM')
    expect(stopped.failover).toBeLessThanOrEqual(2 * RETRY)
    expect(await stopped.leader.exitCode).toBe(0)
    expect(Math.max(...stopped.leader.writeTimes())).toBeLessThanOrEqual(stopped.firstWrite)
    expect(await leaseOf('single')).toMatchObject({ leaseTransitions: 3, leaseDurationSeconds: 8 })

    const { items } = await get('/api/v1/namespaces/tickets-system/events?fieldSelector=reason=LeaderElection')
    expect(items.map(({ message }) => message)).toEqual(
      expect.arrayContaining(['became leader', 'stopped leading'].map((what) => `${stopped.leader.identity} ${what}`)),
    )
    const standby = await Promise.all(stopped.others.map(async (replica) => [replica, await replica.metrics()]))
    const [[, metrics]] = standby.filter(([, text]) => text.includes('leader_election_master_status{name="single"} 0'))
    expect(metrics).toContain('reckon_cached_objects{cluster="",api_version="example.dev/v1",kind="Ticket"} 120')
  })

  test("it takes turns at one Lease with kube-controller-manager's client-go", async () => {
    const launchPeer = () =>
      cluster.launch('kube-controller-manager', [
        `--kubeconfig=${cluster.kubeconfig}`,
        '--secure-port=0',
        '--controllers=ttl-after-finished-controller',
        '--leader-elect-resource-name=shared',
        '--leader-elect-resource-namespace=tickets-system',
        `--leader-elect-lease-duration=${LEASE}ms`,
        `--leader-elect-renew-deadline=${DEADLINE}ms`,
        '--leader-elect-retry-period=1s',
      ])
    const outlastsItsLease = async ({ holderIdentity }) => {
      const until = Date.now() + LEASE + RETRY
      const later = await eventually(async () => {
        const spec = await leaseOf('shared')
        return Date.parse(spec.renewTime) > until && spec
      })
      expect(later.holderIdentity).toBe(holderIdentity)
    }

    const first = launchPeer()
    const theirs = await eventually(() => leaseOf('shared'))
    const [replica] = await start('shared', 1)
    await addTickets('shared', 'a', 3)
    await outlastsItsLease(theirs)
    expect(replica.writeTimes()).toEqual([])

    await kill(first)
    const { renewTime } = await leaseOf('shared')
    await expectOneReceiptEach('shared')
    const ours = await leaseOf('shared')
    expect(ours).toMatchObject({ holderIdentity: replica.identity, leaseTransitions: 1 })
    expect(Date.parse(ours.acquireTime) - Date.parse(renewTime)).toBeGreaterThanOrEqual(LEASE)

    const second = launchPeer()
    await outlastsItsLease(ours)
    await kill(replica.child, 'SIGTERM')
    const last = await eventually(async () => {
      const spec = await leaseOf('shared')
      return spec.holderIdentity && spec
    })
    expect(last.holderIdentity).not.toBe(replica.identity)
    expect(last.leaseTransitions).toBe(2)
    await kill(second)
  })

  test('three sharded replicas each do about a third of the work, and finish it when one dies', async () => {
    const shardsHeld = async (replicas) => {
      const shards = (await get(leases)).items.filter(({ metadata }) => metadata.name.startsWith('sharded-shard-'))
      return replicas.map(({ identity }) => shards.filter(({ spec }) => spec.holderIdentity === identity).length)
    }
    const [first] = await start('sharded', 1, ['--shards=6'])
    await eventually(async () => expect(await shardsHeld([first])).toEqual([6]) ?? true)
    await addTickets('sharded', 'joining', 90)
    const replicas = [first, ...(await start('sharded', 2, ['--shards=6']))]
    await eventually(async () => expect(await shardsHeld(replicas)).toEqual([2, 2, 2]) ?? true)
    await expectOneReceiptEach('sharded')

    const before = replicas.map((replica) => replica.writeTimes().length)
    await addTickets('sharded', 'even', 150)
    await expectOneReceiptEach('sharded')
    const shares = replicas.map((replica, at) => (replica.writeTimes().length - before[at]) / 300)
    console.info(`Shares of the writes: ${shares.map((share) => share.toFixed(2))}`)
    for (const share of shares) expect(Math.abs(share - 1 / 3)).toBeLessThan(0.12)

    await addTickets('sharded', 'dying', 90)
    await kill(first.child)
    await expectOneReceiptEach('sharded')
    await eventually(async () => expect(await shardsHeld(replicas)).toEqual([0, 3, 3]) ?? true)
  })
})
