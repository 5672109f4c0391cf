import { isFunction } from './functions/index.js'
import { MAX_TEMPLATE_SIZE } from './limits.js'
import { parse } from './syntax/parser.js'
import type { Template } from './syntax/tree.js'

const CAPACITY = 2 * MAX_TEMPLATE_SIZE

/** With its overhead, so that tiny templates are bounded in number too. */
const weightOf = (text: string) => text.length + 1024

/** The least recently used comes first. */
const templates = new Map<string, Template>()
let held = 0

/** A profile's template is rendered for every cluster, and parsed once. */
export function parseOnce(text: string): Template {
  const template = templates.get(text) ?? parse(text, isFunction)
  if (!templates.delete(text)) held += weightOf(text)
  templates.set(text, template)
  for (const oldest of templates.keys()) {
    if (held <= CAPACITY) break
    templates.delete(oldest)
    held -= weightOf(oldest)
  }
  return template
}
