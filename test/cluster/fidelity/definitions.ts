/** The CRDs of the suite. Between them they use every feature of a schema that the simulator models. */
const text = { type: 'string' }
const integer = { type: 'integer' }
const object = (properties, extra = {}) => ({ type: 'object', properties, ...extra })
const list = (items, extra = {}) => ({ type: 'array', items, ...extra })
const keyedBy = (...keys) => ({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': keys })
const ruled = (...rules) => ({ 'x-kubernetes-validations': rules })
const OPEN = { 'x-kubernetes-preserve-unknown-fields': true }

export const definition = (group, kind, scope, versions) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${kind.toLowerCase()}s.${group}` },
  spec: {
    group,
    scope,
    names: { kind, plural: `${kind.toLowerCase()}s` },
    versions: Object.entries(versions).map(([name, { schema, ...rest }], index) => ({
      name,
      served: true,
      storage: index === 0,
      schema: { openAPIV3Schema: schema },
      ...rest,
    })),
  },
})

const widget = {
  subresources: {
    status: {},
    scale: {
      specReplicasPath: '.spec.replicas',
      statusReplicasPath: '.status.replicas',
      labelSelectorPath: '.status.selector',
    },
  },
  selectableFields: [{ jsonPath: '.spec.colour' }],
  schema: object({
    spec: object({
      replicas: { ...integer, maximum: 9 },
      colour: { ...text, enum: ['red', 'blue'], default: 'red' },
      code: { ...text, pattern: '^(?i)[[:alpha:]]+$', minLength: 2, maxLength: 4 },
      note: { ...text, nullable: true },
      size: { 'x-kubernetes-int-or-string': true },
      ratio: { type: 'number', minimum: 0, exclusiveMinimum: true },
      even: { ...integer, multipleOf: 2 },
      since: { ...text, format: 'date-time' },
      tags: list(text, { 'x-kubernetes-list-type': 'set', maxItems: 3 }),
      args: list(text),
      ports: list(
        object({ port: integer, protocol: { ...text, default: 'TCP' }, name: text }, { required: ['port'] }),
        keyedBy('port', 'protocol'),
      ),
      limits: { type: 'object', additionalProperties: integer, maxProperties: 2 },
      selector: { type: 'object', additionalProperties: text, 'x-kubernetes-map-type': 'atomic' },
      source: object({ git: text, image: text }, { oneOf: [{ required: ['git'] }, { required: ['image'] }] }),
      tuning: object({ level: { ...integer, default: 3 }, mode: text }),
      free: { type: 'object', ...OPEN },
      value: { ...OPEN, nullable: true },
    }),
    status: object({
      replicas: integer,
      selector: text,
      phase: { ...text, enum: ['Up', 'Down'] },
      conditions: list(object({ type: text, status: text }, { required: ['type'] }), keyedBy('type')),
    }),
  }),
}

const short = { ...text, maxLength: 20 }

const rule = {
  subresources: { status: {} },
  schema: object(
    {
      spec: object(
        {
          min: integer,
          max: { ...integer, default: 5 },
          id: { ...short, ...ruled({ rule: 'self == oldSelf', message: 'is immutable' }) },
          step: {
            ...integer,
            ...ruled({ rule: 'oldSelf.hasValue() ? self >= oldSelf.value() : self < 3', optionalOldSelf: true }),
          },
          namespace: short,
          'max-age': { ...short, ...ruled({ rule: "duration(self) <= duration('1h')" }) },
          memory: { ...short, ...ruled({ rule: "isQuantity(self) && quantity(self).isLessThan(quantity('1Gi'))" }) },
          host: {
            ...short,
            ...ruled({ rule: "self.matches('^(?i)web') || isIP(self) || isCIDR(self)", reason: 'FieldValueForbidden' }),
          },
          weights: list(integer, {
            maxItems: 5,
            ...ruled({ rule: 'self.isSorted() && self.sum() < 6' }, { rule: '!sets.contains(self, [1, 3])' }),
          }),
          parts: list(
            object(
              { name: short, count: integer },
              { required: ['name'], ...ruled({ rule: 'self.count >= oldSelf.count' }) },
            ),
            { maxItems: 5, ...keyedBy('name'), ...ruled({ rule: 'self.all(part, part.?count.orValue(0) < 4)' }) },
          ),
        },
        ruled(
          { rule: '!has(self.min) || self.min <= self.max', messageExpression: "'too high'", fieldPath: '.min' },
          { rule: "!has(self.__namespace__) || has(self.max__dash__age) || self.__namespace__.startsWith('a')" },
        ),
      ),
      status: object({ count: { ...integer, ...ruled({ rule: 'self >= oldSelf' }) } }),
    },
    ruled({ rule: "self.metadata.name != 'b' || has(self.spec)" }),
  ),
}

export const plain = { schema: { type: 'object', ...OPEN } }

export const GROUP = 'fidelity.reckon.test'

export const DEFINITIONS = [
  definition(GROUP, 'Widget', 'Namespaced', { v1: widget, v2: widget }),
  definition(GROUP, 'Rule', 'Namespaced', { v1: rule }),
  definition(GROUP, 'Gadget', 'Cluster', { v1: plain }),
  definition(GROUP, 'Part', 'Namespaced', { v1: plain }),
]
