/** The spec that ClusterProfile and Profile share, and that each summary copies. */
import * as t from 'io-ts'
import { described, type Frozen, Integer, LabelSelectorCodec, withDefault, withSchema } from '../../../index.js'
import { FeatureId, keyedBy, Name, Names, Off, On, oneOf, Reference, References, Strings, shape } from './shared.js'

const SourceKind = oneOf('GitRepository', 'OCIRepository', 'Bucket', 'ConfigMap', 'Secret')
const deploymentType = withDefault(oneOf('Local', 'Remote'), 'Remote')

const PolicyRef = shape({ kind: SourceKind, name: Name, deploymentType }, { namespace: t.string, path: t.string })

const ValuesFrom = t.array(shape({ kind: oneOf('ConfigMap', 'Secret'), name: Name }, { namespace: t.string }))

const KustomizationRef = shape(
  { kind: SourceKind, name: Name, namespace: t.string, deploymentType },
  {
    path: t.string,
    targetNamespace: withSchema(Name, { maxLength: 63 }),
    values: Strings,
    valuesFrom: ValuesFrom,
  },
)

const HelmOptions = shape(
  {
    atomic: Off,
    dependencyUpdate: Off,
    disableHooks: Off,
    disableOpenAPIValidation: Off,
    enableClientCache: Off,
    skipCRDs: Off,
    skipSchemaValidation: Off,
    wait: Off,
    waitForJobs: Off,
  },
  {
    description: t.string,
    labels: Strings,
    timeout: t.string,
    installOptions: t.type({ createNamespace: On, disableHooks: Off, replace: On }),
    upgradeOptions: t.type({
      cleanupOnFail: Off,
      disableHooks: Off,
      force: Off,
      maxHistory: withDefault(Integer, 2),
      recreate: Off,
      resetThenReuseValues: Off,
      resetValues: Off,
      reuseValues: Off,
      subNotes: Off,
      upgradeCRDs: Off,
    }),
    uninstallOptions: shape(
      { disableHooks: Off },
      { deletionPropagation: oneOf('orphan', 'foreground', 'background'), keepHistory: t.boolean },
    ),
  },
)

const SecretRef = t.partial({ namespace: t.string, name: t.string })

const HelmChart = shape(
  {
    repositoryURL: Name,
    repositoryName: Name,
    chartName: Name,
    chartVersion: Name,
    releaseName: Name,
    releaseNamespace: Name,
    helmChartAction: withDefault(oneOf('Install', 'Uninstall'), 'Install'),
  },
  {
    values: t.string,
    valuesFrom: ValuesFrom,
    options: HelmOptions,
    registryCredentialsConfig: t.partial({
      credentials: SecretRef,
      key: t.string,
      ca: SecretRef,
      insecureSkipTLSVerify: t.boolean,
      plainHTTP: t.boolean,
    }),
  },
)

const Target = t.partial({
  group: t.string,
  version: t.string,
  kind: t.string,
  namespace: t.string,
  name: t.string,
  labelSelector: t.string,
  annotationSelector: t.string,
})

const HealthCheck = shape(
  { name: t.string, featureID: FeatureId, group: t.string, version: t.string, kind: Name },
  {
    namespace: t.string,
    labelFilters: t.array(t.type({ key: t.string, operation: oneOf('Equal', 'Different'), value: t.string })),
    script: t.string,
  },
)

export const clusterChoice = {
  clusterSelector: described(LabelSelectorCodec, 'Chooses ready clusters by label. An empty selector chooses none.'),
  clusterRefs: described(References, 'Chooses clusters by name.'),
}

export const ProfileSpec = shape(
  {
    syncMode: withDefault(oneOf('OneTime', 'Continuous', 'ContinuousWithDriftDetection', 'DryRun'), 'Continuous'),
    tier: withSchema(withDefault(Integer, 100), {
      format: 'int32',
      minimum: 1,
      description: 'Where two profiles want one object, the lower tier has it.',
    }),
    continueOnConflict: described(Off, 'Deploys the rest even if another profile holds some objects.'),
    stopMatchingBehavior: described(
      withDefault(t.string, 'WithdrawPolicies'),
      'LeavePolicies keeps the add-ons in a cluster that the profile leaves.',
    ),
    reloader: Off,
  },
  {
    ...clusterChoice,
    setRefs: described(Names, 'Chooses the clusters that these sets have selected.'),
    maxUpdate: withSchema(t.union([Integer, t.string]), {
      pattern: '^((100|[0-9]{1,2})%|[0-9]+)$',
      description: 'How many clusters take a new spec at a time: a number or a percentage.',
    }),
    dependsOn: described(Names, 'Profiles that must be provisioned in a cluster before this one.'),
    templateResourceRefs: described(
      keyedBy('identifier', t.type({ identifier: t.string, resource: Reference })),
      'Objects of the management cluster that templates may read.',
    ),
    policyRefs: described(t.array(PolicyRef), 'Where the manifests are.'),
    helmCharts: t.array(HelmChart),
    kustomizationRefs: t.array(KustomizationRef),
    validateHealths: t.array(HealthCheck),
    patches: t.array(shape({ patch: t.string }, { target: Target })),
    driftExclusions: described(
      t.array(shape({ paths: Names }, { target: Target })),
      'JSON pointers to fields that drift repair leaves as it finds them.',
    ),
    extraLabels: Strings,
    extraAnnotations: Strings,
  },
)

export type ProfileSpec = Frozen<t.TypeOf<typeof ProfileSpec>>
export type PolicyRef = Frozen<t.TypeOf<typeof PolicyRef>>
export type KustomizationRef = Frozen<t.TypeOf<typeof KustomizationRef>>
export type HelmChart = Frozen<t.TypeOf<typeof HelmChart>>
export type Target = Frozen<t.TypeOf<typeof Target>>
