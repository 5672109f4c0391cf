import { spawnSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import fc from 'fast-check'
import * as E from 'fp-ts/lib/Either.js'
import { expect, test } from 'vitest'
import { renderTemplate } from '../../src/policies/addons/template/index.js'
import { findProgram, missingPrograms } from '../support/binaries.js'
import { describeUnless } from '../support/requirements.js'
import { DATA, templates, withPlainTypes } from '../support/template-grammar.js'

const COUNT = Number(process.env.TEMPLATES ?? 2000)
const PER_CALL = 1000
const REFUSED = Symbol('refused')

function runHelm(texts) {
  const chart = mkdtempSync(join(tmpdir(), 'reckon-chart-'))
  const write = (path, text) => writeFileSync(join(chart, path), text)
  try {
    mkdirSync(join(chart, 'templates'))
    write('Chart.yaml', 'apiVersion: v2\nname: c\nversion: 1.0.0')
    write('data.json', JSON.stringify(DATA))
    for (const [at, text] of texts.entries()) write(`templates/_${at}.tpl`, text)
    const include = (at) => `include "c/templates/_${at}.tpl" (.Files.Get "data.json" | fromJson)`
    write('templates/all.yaml', texts.map((_, at) => `# ={{ ${include(at)} | b64enc }}\n`).join(''))
    const env = { HOME: chart, KUBECONFIG: join(chart, 'none') }
    return spawnSync(findProgram('helm'), ['template', chart], { env, encoding: 'utf8', maxBuffer: 2 ** 28 })
  } finally {
    rmSync(chart, { recursive: true })
  }
}

/** Helm stops at the first template that fails, so the others are tried again without it. */
function helmResults(texts) {
  if (texts.length === 0) return []
  const { status, stdout, stderr } = runHelm(texts)
  if (status === 0) return [...stdout.matchAll(/^# =(.*)$/gm)].map(([, text]) => Buffer.from(text, 'base64').toString())
  const [, at] = /templates\/_(\d+)\.tpl/.exec(stderr) ?? expect.fail(stderr)
  return [...helmResults(texts.slice(0, Number(at))), REFUSED, ...helmResults(texts.slice(Number(at) + 1))]
}

const ours = (text) => E.getOrElseW(() => REFUSED)(renderTemplate(text, DATA))

function differences(texts) {
  const results = helmResults(texts).map((result) => (result === REFUSED ? result : withPlainTypes(result)))
  return texts
    .map((text, at) => ({ text, ours: ours(text), helm: results[at] }))
    .filter(({ ours, helm }) => ours !== helm)
}

describeUnless(missingPrograms(['helm']), 'templates, beside helm template', () => {
  const generated = fc.sample(templates, COUNT).map((text, at) => text.replaceAll('NAME', `t${at}`))
  const rendered = generated.filter((text) => ours(text) !== REFUSED)

  test(`${rendered.length} generated templates give the same text`, () => {
    expect(rendered.length).toBeGreaterThan(COUNT * 0.8)
    const found = []
    for (let at = 0; at < rendered.length; at += PER_CALL) found.push(...differences(rendered.slice(at, at + PER_CALL)))
    expect(found).toEqual([])
  })

  // Each takes a call of its own.
  const refused = generated.filter((text) => ours(text) === REFUSED).slice(0, COUNT / 100)
  test(`${refused.length} generated templates are refused by both`, () => {
    expect(refused.flatMap((text) => differences([text]))).toEqual([])
  })

  test('words, URLs, durations and checksums agree', () => {
    const pieces = fc.constantFrom('a', 'bc', 'D', 'EF', 'Gh', '1', '23', '_', '-', ' ', '.', '+', 'word', 'HTTP')
    const phrase = fc.array(pieces, { maxLength: 9 }).map((parts) => JSON.stringify(parts.join('')))
    const ofPhrases = fc.sample(fc.tuple(phrase, fc.nat(12), fc.nat(12)), 300).flatMap(([text, left, right]) => [
      ...['snakecase', 'kebabcase', 'swapcase', 'initials', 'adler32sum', 'toDecimal'].map(
        (name) => `{{ ${name} ${text} }}`,
      ),
      // Sprig repeats the last character of a text that has no word.
      `{{ camelcase (print ${text} "z") }} {{ camelcase (print "Z" ${text}) }}`,
      `{{ wrap ${left} ${text} }}|{{ wrapWith ${right} "/" ${text} }}|{{ abbrevboth ${left} ${right} ${text} }}`,
    ])
    const ofUrls = [
      'HTTPS://ann:p%40ss:x@Example.com:443/a%20b/../c?q=1&r=%20#top%20(1)',
      'oci://[::1]:5000',
      'mailto:ann@example.com?subject=x',
      'file:///etc/motd',
      '//host/path',
      'a/b c',
      '',
    ].map((url) => `{{ urlParse "${url}" | toJson }} {{ urlParse "${url}" | urlJoin }}`)
    const others = [
      '{{ urlJoin (dict "scheme" "https" "host" "h:1" "path" "é!?" "userinfo" "ann") }}',
      '{{ duration "95" }} {{ duration (int64 86400) }} {{ duration "x" }} {{ duration "-3" }}',
      '{{ range list "2h10m5s" "1h" "-49h" "9000h" "1s" "x" }}{{ durationRound . }} {{ end }}',
      '{{ durationRound (int64 90000000000) }} {{ toDecimal "0777" }} {{ toDecimal 644 }} {{ toDecimal "-17" }}',
      '{{ push (list 1) 2 }} {{ biggest 1 3 }} {{ trimall "$" "$5$" }} {{ typeIsLike "string" "a" }} {{ hello }}',
      '{{ isAbs "/a" }} {{ osIsAbs "a" }} {{ osBase "a/b.c" }} {{ osDir "a/b" }} {{ osExt "b.c" }} {{ osClean "a//b" }}',
    ]
    expect(differences([...ofPhrases, ...ofUrls, ...others])).toEqual([])
  })

  test('YAML, decoding and versions agree', () => {
    const texts = [
      '{{ omit . "spec" | toYaml }}',
      '{{ dict "a" "x\\ny\\n" "b" (list (dict "c" 1) (list 1 2)) "d" dict "e" "x\\n\\n" | toYaml }}',
      '{{ toYaml "a" }} {{ toYaml 1 }} {{ toYaml .none }} {{ toYaml "" }} {{ toYaml "yes" }} {{ toYaml "x\\n\\n" }}',
      '{{ fromYaml "a: 1000000\\nb: [no, 010]" }} {{ fromYaml "" }} {{ fromYamlArray "- a" }}',
      '{{ fromJson `{"a":[1,null]}` }} {{ fromJsonArray "[1]" }} {{ hasKey (fromJson "{") "Error" }}',
      '{{ fromToml "a = 1000000\\n[b]\\nc = 1.5" }} {{ toToml (dict "a" 1 "b" "c") }}',
      '{{ .name | b64enc | b64dec }} {{ .name | b32enc | b32dec }} {{ sortAlpha .zones }} {{ keys .spec | sortAlpha }}',
      '{{ (semver "v1.28.3-a+b").Minor }} {{ semverCompare "1.2 - 1.4" "1.4.5" }} {{ semverCompare "*" "3" }}',
      '{{ semverCompare "!=1.0.0" "2.0.0-rc.1" }} {{ semverCompare ">=1.0.0-0 <3" "2.0.0-rc.1" }}',
    ]
    expect(differences(texts)).toEqual([])
  })
})
