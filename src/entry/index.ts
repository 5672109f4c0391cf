export {
  type Allowance,
  allow,
  type Denial,
  deny,
  type Mutation,
  mutate,
  type Verdict,
} from '../core/admission/verdict.js'
export {
  type AdmissionRequest,
  defineMutatingWebhook,
  defineValidatingWebhook,
  type ReviewContext,
  type Webhook,
} from '../core/admission/webhook.js'
export { COST_LIMIT as CEL_COST_LIMIT } from '../core/cel/meter.js'
export { type CelCondition, celCondition } from '../core/cel/untyped.js'
export { AnyJson, Int64, Integer, LabelSelectorCodec } from '../core/codecs/common.js'
export { CronSchedule } from '../core/codecs/cron.js'
export { Duration } from '../core/codecs/duration.js'
export { decodeWith, describeFieldErrors, type FieldError } from '../core/codecs/field-errors.js'
export { mapOf } from '../core/codecs/map.js'
export { formatQuantity, parseQuantity, Quantity } from '../core/codecs/quantity.js'
export { type Codec, described, type HasDefault, withDefault, withSchema } from '../core/codecs/schema.js'
export { formatTime, parseTime, Timestamp } from '../core/codecs/time.js'
export { convert } from '../core/conversion/convert.js'
export {
  type Controller,
  type ControllerDefinition,
  defineController,
  defineKeyedController,
  type EffectFailure,
  type KeyContext,
  type KeyedControllerDefinition,
  type KeySource,
  keysFrom,
  keysOfKinds,
  type Reconcile,
  type ReconcileKey,
  type WatchedKeys,
} from '../core/definitions/controller.js'
export {
  anyConnection,
  anyKind,
  type Derived,
  defineDerived,
  type Read,
  type Verb,
  type Watch,
  type Write,
} from '../core/definitions/declarations.js'
export { answers, defineEffect, type EffectType, reloads } from '../core/definitions/effect-type.js'
export {
  type ExecOptions,
  type Handler,
  handle,
  type Outside,
  type PodAddress,
  type RealContext,
  type SimulatedContext,
} from '../core/definitions/handler.js'
export type { Configuration, KindInUse, KindsInUse } from '../core/definitions/kinds-in-use.js'
export { apiGroup, defineLoader, type HandledLoader, type Loader, lookUp, scaleOf } from '../core/definitions/loader.js'
export { defineOperator, type Operator, type OperatorDefinition } from '../core/definitions/operator.js'
export {
  type Address,
  defineIndex,
  type Index,
  type Listing,
  type Query,
  type ReadFailure,
  type View,
  type ViewOf,
} from '../core/definitions/view.js'
export { withoutValuesOf } from '../core/engine/index.js'
export * from '../core/kinds/builtin/kinds.generated.js'
export { isPodReady, isRolledOut } from '../core/kinds/builtin/readiness.js'
export { secretText } from '../core/kinds/builtin/secret-text.js'
export type { OpenEnum, TemplateMeta } from '../core/kinds/builtin/shared.js'
export type { k8s } from '../core/kinds/builtin/types.generated.js'
export { crdOf } from '../core/kinds/crd.js'
export {
  type DefinedKind,
  defineKind,
  type Kind,
  type KindDefinition,
  metadataOf,
  type ObjectOf,
  type Resource,
  untypedKind,
} from '../core/kinds/kind.js'
export { withVersion } from '../core/kinds/versions.js'
export type { ApiReply, ApiRequest, CommandResult, ServedResource } from '../core/ports.js'
export { type ChildOptions, childrenOf, ownChildren } from '../core/recipes/children.js'
export {
  type Condition,
  Conditions,
  findCondition,
  isConditionTrue,
  removeCondition,
  setCondition,
} from '../core/recipes/conditions.js'
export { withFinalizer } from '../core/recipes/finalizer.js'
export {
  type GeneratedSecretOptions,
  generatedSecrets,
  generateSecret,
} from '../core/recipes/generated-secret/recipe.js'
export { withLatest } from '../core/recipes/latest.js'
export {
  childName,
  controllerOf,
  createdAt,
  digestOf,
  hasFinalizer,
  isTerminating,
  ownerReferenceTo,
  uidOf,
} from '../core/recipes/metadata.js'
export { migrateStorage } from '../core/recipes/storage-migration.js'
export {
  formatSelector,
  isLabelValue,
  type LabelSelector,
  matchesSelector,
  parseSelector,
  selectorProblems,
} from '../core/selectors.js'
export { applyJsonPatch } from '../effects/apply-json-patch.js'
export type { Change } from '../effects/change.js'
export { ConnectionCodec, EffectCodec } from '../effects/codecs.js'
export {
  addFinalizer,
  apply,
  confirmReads,
  create,
  emitEvent,
  evict,
  fail,
  independently,
  patch,
  patchStatus,
  remember,
  remove,
  removeFinalizer,
  requeueAt,
  scale,
} from '../effects/constructors.js'
export { describeEffect } from '../effects/describe.js'
export type { Draft, Frozen } from '../effects/draft.js'
// A user's declaration files must be able to name each type that a list of effects is made of.
export {
  type ApplyEffect,
  type ConfirmEffect,
  type CustomEffect,
  type Effect,
  type EventEffect,
  flattenEffects,
  type Guard,
  type LoaderChange,
  type Propagation,
  type SingleEffect,
} from '../effects/effect.js'
export type { PatchOperation } from '../effects/json-patch.js'
export { rawOf, refOf } from '../effects/origin.js'
export {
  type Connection,
  describeRef,
  joinApiVersion,
  type KubeObject,
  type ObjectMeta,
  type ObjectRef,
  type OwnerReference,
  type RawObject,
  splitApiVersion,
  type TypeRef,
} from '../effects/reference.js'
export type { Calling, Writing } from '../effects/writing.js'
export { lastCronTime, nextCronTime } from '../util/cron.js'
export { formatDuration, HOUR, MINUTE, parseDuration, SECOND } from '../util/duration.js'
export {
  canonicalJson,
  compareText,
  fieldOf,
  isJsonArray,
  isJsonObject,
  type Json,
  type JsonObject,
  jsonEquals,
  parseJson,
} from '../util/json.js'
export { integerOf, parseJsonOrThrow, stringifyJson } from '../util/json-text.js'
export { distinctBy } from '../util/lists.js'
export { parseManifests, parseYaml } from '../util/yaml/manifests.js'
export { toYaml } from '../util/yaml/print.js'
