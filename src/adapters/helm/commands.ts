/** Helm's commands. A profile's text is only ever the value of a `--flag=`, or comes after `--`. */
import * as E from 'fp-ts/lib/Either.js'
import type { RealContext } from '../../core/definitions/handler.js'
import { parseYaml } from '../../core/yaml/manifests.js'
import { toYamlStream } from '../../core/yaml/print.js'
import { fieldOf, type JsonObject } from '../../effects/json.js'
import { stringifyJson } from '../../effects/json-text.js'
import {
  type Chart,
  type Deployment,
  longestOperation,
  type Removal,
  type Rendered,
  type RenderKey,
} from '../../policies/addons/features/helm/declarations.js'
import { type Charts, chartCache } from './charts.js'
import { accessTo } from './credentials.js'
import { applyAll, edited, objectsIn } from './objects.js'
import { withPostRenderer } from './post-renderer.js'
import { type Helm, openHelm, type Workspace } from './program.js'
import { runForReal } from './script.js'
import { requireUnchanged } from './storage.js'

/** The version that the simulator models. */
const SIMULATED_KUBERNETES = '1.34.0'
const [CHART, VALUES] = ['./chart.tgz', 'values.json']
const RENAMED_IN_4: Readonly<Record<string, string>> = { atomic: 'rollback-on-failure', force: 'force-replace' }

const flagIf = (isSet: unknown, flag: string): string[] => (isSet ? [flag] : [])

function deploymentArguments({ action, release, labels, options }: Deployment, isVersion3: boolean): string[] {
  const { flags, timeout, maxHistory, description } = options
  const pairs = Object.entries(labels).map(([key, value]) => `${key}=${value}`)
  return [
    action,
    `--namespace=${release.namespace}`,
    `--values=${VALUES}`,
    `--labels=${pairs.join(',')}`,
    `--timeout=${Math.ceil(timeout)}ms`,
    ...flags.map((flag) => `--${isVersion3 ? flag : (RENAMED_IN_4[flag] ?? flag)}`),
    // As Helm 3 does, so that an upgrade ends alike with either, and never in a conflict over a field that drifted.
    ...flagIf(!isVersion3, '--server-side=false'),
    ...flagIf(action === 'upgrade', `--history-max=${maxHistory}`),
    ...flagIf(description, `--description=${description}`),
  ]
}

const removalArguments = ({ release, timeout, wait, noHooks, keepHistory, propagation }: Removal): string[] => [
  'uninstall',
  `--namespace=${release.namespace}`,
  `--timeout=${Math.ceil(timeout)}ms`,
  ...flagIf(wait, '--wait'),
  ...flagIf(noHooks, '--no-hooks'),
  ...flagIf(keepHistory, '--keep-history'),
  ...flagIf(propagation, `--cascade=${propagation}`),
  '--',
  release.name,
]

/** `helm template` says which file each part came from. */
function partsOf(output: string): Pick<Rendered, 'objects' | 'definitions'> {
  const parts = output.split(/^(?=---\n# Source: )/m).map((text) => {
    const [, file = 'the chart'] = /^# Source: (.*)/m.exec(text) ?? []
    return { isDefinition: /^[^/]+(\/charts\/[^/]+)*\/crds\//.test(file), objects: objectsIn(text, file) }
  })
  const those = (isDefinition: boolean) =>
    parts.flatMap((part) => (part.isDefinition === isDefinition ? part.objects : []))
  return { definitions: those(true), objects: those(false) }
}

export class Commands {
  private readonly helm: Helm
  private readonly charts: Charts

  constructor(path: string | undefined) {
    this.helm = openHelm(path)
    this.charts = chartCache(this.helm)
  }

  render(
    { chart, release, values, isUpgrade, skipSchemaValidation }: RenderKey,
    context: RealContext,
  ): Promise<Rendered> {
    return this.withChart(chart, values, context, async ({ run }) => {
      const flags = [
        `--namespace=${release.namespace}`,
        `--values=${VALUES}`,
        `--kube-version=${SIMULATED_KUBERNETES}`,
        ...flagIf(isUpgrade, '--is-upgrade'),
        ...flagIf(skipSchemaValidation, '--skip-schema-validation'),
      ]
      const [output, about] = await Promise.all([
        run(['template', '--include-crds', '--no-hooks', ...flags, '--', release.name, CHART], context.signal),
        run(['show', 'chart', CHART], context.signal),
      ])
      const metadata = E.getOrElseW(() => null)(parseYaml(about, 'Chart.yaml'))
      const [version, appVersion, icon] = ['version', 'appVersion', 'icon'].map((field) =>
        fieldOf(metadata, field)?.toString(),
      )
      return { version, appVersion, icon, ...partsOf(output) }
    })
  }

  deploy(deployment: Deployment, context: RealContext): Promise<unknown> {
    const { chart, values, release, edits, options } = deployment
    return this.withChart(chart, values, context, async (workspace) => {
      const isVersion3 = await this.helm.isVersion3()
      if (options.upgradeDefinitions) {
        const definitions = objectsIn(await workspace.run(['show', 'crds', CHART], context.signal), 'crds')
        await runForReal(applyAll(release, definitions), context)
      }
      const run = (more: readonly string[]) => {
        const args = [...deploymentArguments(deployment, isVersion3), ...more, '--', release.name, CHART]
        return this.operate(workspace, { ...deployment, timeout: options.timeout }, args, context)
      }
      if (Object.keys(edits).length === 0) return run([])
      const edit = async (manifests: string) =>
        toYamlStream(await runForReal(edited(deployment, objectsIn(manifests, chart.name)), context))
      return withPostRenderer(workspace, isVersion3, edit, run)
    })
  }

  uninstall(removal: Removal, context: RealContext): Promise<unknown> {
    return this.helm.inWorkspace((workspace) => this.operate(workspace, removal, removalArguments(removal), context))
  }

  private operate(
    { write, operate }: Workspace,
    { release, seen, timeout }: Pick<Deployment, 'release' | 'seen'> & { readonly timeout: number },
    args: readonly string[],
    context: RealContext,
  ): Promise<unknown> {
    // Both are left until its turn has come, by when the release may have changed and a token expired.
    const prepare = async () => {
      await runForReal(requireUnchanged(release, seen), context)
      await write('kubeconfig', await context.kubeconfig(release.connection))
    }
    return operate(args, { prepare, deadline: longestOperation(timeout), signal: context.signal })
  }

  private async withChart<Result>(
    chart: Chart,
    values: JsonObject,
    context: RealContext,
    work: (workspace: Workspace) => Promise<Result>,
  ): Promise<Result> {
    const archive = await this.charts(chart, await runForReal(accessTo(chart), context))
    return this.helm.inWorkspace(async (workspace) => {
      await Promise.all([workspace.write(CHART, archive), workspace.write(VALUES, stringifyJson(values))])
      return work(workspace)
    })
  }
}
