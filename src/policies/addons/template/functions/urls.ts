/** Sprig's `urlParse` and `urlJoin`. The global `URL` will not do: it rewrites hosts, ports and paths, and Go does not. */
import { refuse } from '../error.js'
import type { Dict } from '../values.js'
import { attempt, dict, type Functions, fixed, string } from './signature.js'

const PARTS = /^(?:([a-z][a-z\d+.-]*):)?(?:\/\/([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$/is

const unescaped = (text: string): string => attempt(() => decodeURIComponent(text), 'the URL has a bad % escape')

const percentOf = (character: string): string => `%${character.charCodeAt(0).toString(16).toUpperCase()}`

/** `kept` lists the characters that this part of a URL may hold, besides letters, digits and `-_.~`. */
const escaped = (text: string, kept: string): string =>
  text.replace(/[^\w.~-]/gu, (character) =>
    kept.includes(character) ? character : attempt(() => encodeURIComponent(character)).replace(/[!'()*]/, percentOf),
  )

const normalUser = (userinfo: string): string =>
  userinfo
    .split(/:(.*)/s, 2)
    .map((part) => escaped(unescaped(part), '$&+,;='))
    .join(':')

function parseUrl(text: string): Dict {
  const [, scheme = '', authority, rest = '', query = '', fragment = ''] = PARTS.exec(text) ?? []
  const at = authority?.lastIndexOf('@') ?? -1
  const host = authority?.slice(at + 1) ?? ''
  const [, bracketed, plain] =
    /^(?:\[([^\]]*)\]|([^:\s]*))(?::\d*)?$/.exec(host) ?? refuse('the URL has a bad host or port')
  if (scheme === '' && authority === undefined && /^[^/]*:/.test(rest)) refuse('the URL has a bad scheme')
  const isOpaque = scheme !== '' && authority === undefined && !rest.startsWith('/')
  return new Map(
    Object.entries({
      scheme: scheme.toLowerCase(),
      host,
      hostname: bracketed ?? plain ?? '',
      path: isOpaque ? '' : unescaped(rest),
      query,
      opaque: isOpaque ? rest : '',
      fragment: unescaped(fragment),
      userinfo: normalUser(authority?.slice(0, Math.max(0, at)) ?? ''),
    }),
  )
}

function joinUrl(parts: Dict): string {
  const [scheme, userinfo, host, path, opaque, query, fragment] = 'scheme userinfo host path opaque query fragment'
    .split(' ')
    .map((name) => string(parts.get(name) ?? ''))
  const hasAuthority = host || userinfo || (scheme && path)
  const authority = hasAuthority ? `//${userinfo && `${normalUser(userinfo)}@`}${host}` : ''
  const slash = host && path && !path.startsWith('/') ? '/' : ''
  return [
    scheme && `${scheme}:`,
    opaque || authority + slash + escaped(path ?? '', '$&+,/:;=@'),
    query && `?${query}`,
    fragment && `#${escaped(fragment, '$&+,/:;=?@!()*')}`,
  ].join('')
}

export const urls: Functions = { urlParse: fixed([string], parseUrl), urlJoin: fixed([dict], joinUrl) }
