import { isJsonArray, isJsonObject, type Json } from '../../util/json.js'
import { PRESERVE, type Schema, schemaOfField } from '../codecs/schema-algebra.js'

/** The value without the fields that the API server drops because the schema does not name them. */
export function pruned(schema: Schema, value: Json): Json {
  const { items } = schema
  if (isJsonArray(value)) return items ? value.map((item) => pruned(items, item)) : value
  if (!isJsonObject(value)) return value
  const kept = Object.entries(value).flatMap(([field, inner]) => {
    const ofField = schemaOfField(schema, field)
    if (inner === undefined || !(ofField || schema[PRESERVE] || isHeaderOfEmbedded(schema, field))) return []
    return [[field, isJsonObject(ofField) && !isHeaderOfEmbedded(schema, field) ? pruned(ofField, inner) : inner]]
  })
  return Object.fromEntries(kept)
}

const isHeaderOfEmbedded = (schema: Schema, field: string): boolean =>
  schema['x-kubernetes-embedded-resource'] === true && ['apiVersion', 'kind', 'metadata'].includes(field)
