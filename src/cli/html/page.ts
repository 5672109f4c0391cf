import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'

/** The build copies the folder. */
const asset = (name: string): string =>
  // A browser hashes the text after it has done the same to a checkout's CRLF.
  readFileSync(new URL(`assets/${name}`, import.meta.url), 'utf8').replaceAll('\r\n', '\n')

const hashOf = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`

/** With no `<` in it, nothing in the data can end the element that holds it. */
const inert = (value: unknown): string => JSON.stringify(value).replaceAll('<', '\\u003c')

/**
 * One self-contained page, from the assets of that name. The markup is fixed: all that comes from objects travels as
 * JSON, and the script writes it into text nodes. The policy lets nothing else run, and nothing be fetched.
 */
export function* page(
  name: 'plan' | 'usage',
  title: string,
  data: unknown,
  items: Iterable<unknown>,
): Generator<string> {
  const style = asset('shared.css') + asset(`${name}.css`)
  const script = asset('shared.js') + asset(`${name}.js`).replace(/^import .* from '\.\/shared\.js'$/m, '')
  const policy = [
    "default-src 'none'",
    `style-src ${hashOf(style)}`,
    `script-src ${hashOf(script)}`,
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ]
  yield `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${style}</style>
</head>
<body>
<noscript>This page needs JavaScript.</noscript>
${asset(`${name}.html`)}<script type="application/json" id="data">{"data":${inert(data)},"items":[`
  let separator = ''
  for (const item of items) {
    yield `${separator}\n${inert(item)}`
    separator = ','
  }
  yield `]}</script>\n<script type="module">${script}</script>\n</body>\n</html>\n`
}
