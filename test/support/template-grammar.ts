/** Templates that mostly render: each function is given arguments of its types. NAME stands for a unique name. */
import fc from 'fast-check'

export const DATA = {
  name: 'Édge-01',
  ratio: 2.5,
  none: null,
  zones: ['b', 'a', '', 'a'],
  spec: { on: true, host: 'a.example', limits: { cpu: '2', low: 0.00001 }, ports: [] },
}

const TEXTS = [
  '',
  'a',
  'ab',
  ' a b\tc ',
  'a,b,,c',
  'Hello World',
  'x\ny\n',
  '<a href="x">&\'=',
  '12',
  '-7',
  '0x1F',
  '010',
  '1.50',
  'true',
  '/a/../b/c.tar.gz',
  'é日😀',
  '\u0001\u00a0',
]
const PATTERNS = ['a', 'a*', '', '(a)(b)?', '[^a-z]+', '^.', '\\s*', '(?P<w>\\w+)', '(?i)h|$', ',']
const VERSIONS = ['1.2.3', 'v1.28.0', '1.2', '0.0.3', '0.2.5', '2.0.0-rc.1', '1.2.3-beta.2+x', 'v1.30.2+k3s1']
const BOUNDS = ['1.2.3', '1.2', '1', '1.x', '0.2.3', '0.0.3', 'v1.28.0', '1.2.3-beta.10', '1.0.0-0', '2']

const quoted = (texts) => fc.constantFrom(...texts).map((text) => JSON.stringify(text))
const listed = (text) => fc.constantFrom(...text.split(' '))
const joined = (...parts) =>
  fc.tuple(...parts.map((part) => (typeof part === 'string' ? fc.constant(part) : part))).map((texts) => texts.join(''))

const directive = joined(
  '%',
  fc.constantFrom('', '', '-', '+', '0', ' ', '+0'),
  fc.constantFrom('', '', '3', '9'),
  fc.constantFrom('', '', '.0', '.2', '.12'),
  listed('v v s d q f e g G t % c'),
)

const LEAVES = {
  S: fc.oneof(
    quoted(TEXTS),
    listed('$.name $.spec.host $text `r\\n"` "\\x41\\101\\u00e9\\U0001F600\\a" ($.spec).limits.cpu'),
  ),
  I: listed("0 1 2 3 -1 -4 +7 0x1f 0o17 017 0b11 1_000 'a' '\\n' 'é' '\\xff' 9223372036854775807"),
  F: listed('0.0 0.5 2.5 -1.25 0.125 1e3 1e6 1e21 .1 123456.789 1e-7 0x1p-2 $.ratio $.spec.limits.low'),
  B: listed('true false $.spec.on'),
  L: fc.constantFrom('$.zones', '$.spec.ports', '(list 1 2 3)', '(list "a" 1.5 true)'),
  D: fc.constantFrom(
    '(deepCopy $.spec)',
    '(deepCopy $.spec.limits)',
    'dict',
    '(dict "a" 0 "cpu" "" "limits" (dict "z" 1))',
  ),
  N: listed('0 1 2 3 5'),
  Z: listed('-3 -1 0 1 2 5'),
  K: quoted(['a', 'cpu', 'limits', 'host', '__proto__', 'constructor']),
  R: quoted(PATTERNS),
  X: quoted(['', '-', '$1', '<$0>', `\${1}x$1x`, '$w$$']),
  V: quoted(VERSIONS),
  C: fc
    .array(
      joined(
        fc.constantFrom('', '=', '!=', '>', '<', '>= ', '<=', '~', '^'),
        fc.constantFrom(...BOUNDS),
        fc.constantFrom(', ', ' ', ' || '),
      ),
      { minLength: 1, maxLength: 2 },
    )
    .map((parts) => JSON.stringify(parts.join('').replace(/[, |]+$/, ''))),
  P: joined('"', directive, '|', directive, '"'),
  Q: quoted(['%x', '%#X', '% x', '%08b', '%#o', '%O', '%U', '%[2]v %[1]v', '%[3]v', '%*d', '%T', '%', '%#q']),
}

/** By the type of the result: names, then the types of the arguments. A is any type. */
const CALLS = {
  S: `upper,lower,title,untitle,trim,b64enc,b32enc,sha1sum,sha256sum,sha512sum,base,dir,ext,clean,regexQuoteMeta S;
    trimAll,trimPrefix,trimSuffix S S; repeat,indent,nindent N S; trunc,abbrev Z K; substr N Z K; replace S S S; plural S S N;
    toString,quote,toJson,toPrettyJson,toRawJson,html,js,urlquery A; print,println,cat,quote,squote A A A; join S L;
    printf P A A; printf P F F; printf P N; printf Q N K; printf Q S Z N; regexFind R S; regexReplaceAll,regexReplaceAllLiteral R S X;
    seq Z Z; seq Z Z Z; kindOf S; ternary S S B; nospace K`,
  I: 'int,int64,add1 A; add,sub,mul,max,min A I; div,mod I I; atoi,len S; len L; len D; index K N',
  F: 'float64,floor,ceil A; addf,subf,mulf,divf,maxf,minf F F; round F N',
  B: `not,empty A; eq,ne,lt,le,gt,ge S S; eq,lt,ge I I; eq,le,gt F F; eq S S S; eq B B; eq $.none A; all,any A A; hasKey D K; has S L;
    contains,hasPrefix,hasSuffix S S; regexMatch R S; semverCompare C V; deepEqual S S; kindIs "map" A`,
  L: `list A A; append,prepend,mustAppend L A; concat L L; reverse,uniq,compact,toStrings L; without L S; splitList S S; until Z;
    untilStep Z Z Z; regexSplit R S Z; pluck K D D; chunk 2 L`,
  D: 'dict K A K A; set D K A; unset,pick,omit D K; merge,mergeOverwrite D D',
  A: 'default,coalesce,and,or A A; and,or A A A; first,last,rest,initial L; index L N; slice L N; get,index D K; dig K A D; regexFindAll R S Z; split S S; splitn S Z S',
}

/** Sprig gives 64-bit integers and typed lists, whose names show in printf's complaints. */
export const withPlainTypes = (text) =>
  text
    .replace(/\b(int64|uint8)=/g, 'int=')
    .replace(/\[\](string|int|\[\]interface \{\})=/g, '[]interface {}=')
    .replaceAll('map[string]string=', 'map[string]interface {}=')

function expression(type, depth) {
  const leaf =
    type === 'A'
      ? fc.oneof(...[...'SIFBLD'].map((one) => expressionOf(one, depth)), fc.constant('$.none'))
      : (LEAVES[type] ?? fc.constant(type))
  if (depth === 0 || !CALLS[type]) return leaf
  const calls = CALLS[type].split(';').map((signature) => {
    const [names, ...types] = signature.trim().split(' ')
    return fc
      .tuple(fc.constantFrom(...names.split(',')), fc.boolean(), ...types.map((one) => expressionOf(one, depth - 1)))
      .map(([name, piped, ...operands]) =>
        piped ? `(${operands.at(-1)} | ${name} ${operands.slice(0, -1).join(' ')})` : `(${name} ${operands.join(' ')})`,
      )
  })
  return fc.oneof({ arbitrary: leaf, weight: type === 'A' ? 8 : 1 }, { arbitrary: fc.oneof(...calls), weight: 2 })
}

const expressions = new Map()
function expressionOf(type, depth) {
  if (!expressions.has(type + depth)) expressions.set(type + depth, expression(type, depth))
  return expressions.get(type + depth)
}

const action = (...parts) =>
  joined(fc.constantFrom('{{', '{{ ', '{{- ', '{{\n'), ...parts, fc.constantFrom('}}', ' }}', ' -}}'))

function body(depth, inRange) {
  const [value, small] = [expressionOf('A', 2), expressionOf('A', 1)]
  const statements = [
    fc.constantFrom('text', ' \n ', ' - x\r\n', '} }}', '{{/* a }} note */}}', '{{- /* a\nnote */ -}}', '{{ $text }}'),
    action(value),
    action(value),
    action(expressionOf('S', 2)),
    action(fc.constantFrom('$text = ', '$text := ', '$text:='), expressionOf('S', 1)),
    action('template "NAME" ', small),
    ...(inRange
      ? [action('.'), joined('{{ if ', expressionOf('B', 1), ' }}', action(listed('break continue')), '{{ end }}')]
      : []),
  ]
  if (depth > 0) {
    const [inner, looped, end] = [body(depth - 1, inRange), body(depth - 1, true), action('end')]
    const otherwise = fc.oneof(end, joined(action('else'), inner, end))
    const ranged = fc.oneof(expressionOf('L', 1), expressionOf('D', 1))
    statements.push(
      joined(action('if ', small), inner, action('else if ', small), inner, otherwise),
      joined(
        action('with $it := ', small),
        '{{ . }}',
        inner,
        action('else with ', small),
        '{{ $it }}{{ . }}',
        otherwise,
      ),
      joined(action('range ', fc.oneof(ranged, LEAVES.Z)), looped, otherwise),
      joined(action('range $key, $item := ', ranged), '{{ $key }}={{ $item }}', looped, otherwise),
    )
  }
  return fc.array(fc.oneof(...statements), { minLength: 1, maxLength: 3 }).map((parts) => parts.join(''))
}

export const templates = joined(
  '{{ $text := "t" }}',
  body(2, false),
  fc.constantFrom('{{ define "NAME" }}<{{ . }}{{ $ }}>{{ end }}', '{{ block "NAME" 1 }} {{- . }}{{ end }}'),
)
