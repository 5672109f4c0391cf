import { LRUCache } from 'lru-cache'
import { isFunction } from './functions/index.js'
import { MAX_TEMPLATE_SIZE } from './limits.js'
import { parse } from './syntax/parser.js'
import type { Template } from './syntax/tree.js'

const templates = new LRUCache<string, Template>({
  maxSize: 2 * MAX_TEMPLATE_SIZE,
  // With its overhead, so that tiny templates are bounded in number too.
  sizeCalculation: (_template, text) => text.length + 1024,
  memoMethod: (text) => parse(text, isFunction),
})

/** A profile's template is rendered for every cluster, and parsed once. */
export const parseOnce = (text: string): Template => templates.memo(text)
