import { byId, countOf, element, matcher, payload, shape, showPaged, timeText } from './shared.js'

const { from, to, traits } = payload.data
const resources = payload.items
const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000]

const MOST_BARS = 100
const [width, unit] = [
  [MINUTE, 'minute'],
  [10 * MINUTE, '10 minutes'],
  [HOUR, 'hour'],
  [6 * HOUR, '6 hours'],
  [DAY, 'day'],
  [7 * DAY, 'week'],
  [30 * DAY, '30 days'],
  [365 * DAY, '365 days'],
].find(([length], at, all) => (to - from) / length <= MOST_BARS || at === all.length - 1)
const bars = Array.from({ length: Math.ceil((to - from) / width) }, (_, at) => ({
  start: from + at * width,
  end: Math.min(to, from + (at + 1) * width),
}))

const COLOURS = 8
const HEIGHT = 200

const hoursOf = (time) =>
  `${Math.floor(time / HOUR).toLocaleString('en')}h${String(Math.floor(time / MINUTE) % 60).padStart(2, '0')}m`
const shortTime = (time) => timeText(time).slice(0, to - from > 4 * DAY ? -13 : -7)
const percent = (time) => `${(100 * time) / (to - from)}%`
const across = ({ start, end }) => ({ x: percent(start - from), width: percent(end - start) })
const lengthOf = (spans) => spans.reduce((sum, { start, end }) => sum + end - start, 0)

for (const resource of resources) {
  const values = resource.values.map(({ value }) => value)
  resource.searched = [resource.kind, resource.name, ...values].join('\n').toLowerCase()
}

/** The last choice is no trait, but the kind. */
function valuesOf({ kind, spans, values }) {
  const chosen = traits[byId('trait').selectedIndex]
  return chosen === undefined ? [{ value: kind, spans }] : values.filter(({ trait }) => trait === chosen)
}

/** The most used values each get a colour, whatever the filter. The others share one. */
function seriesByValue() {
  const totals = new Map()
  for (const { value, spans } of resources.flatMap(valuesOf))
    totals.set(value, (totals.get(value) ?? 0) + lengthOf(spans))
  const ranked = [...totals].sort((one, other) => other[1] - one[1])
  const newSeries = (label, at) => ({ label, colour: `series-${at}`, total: 0, times: bars.map(() => 0) })
  const others = newSeries(countOf(ranked.length - COLOURS, 'other value'), COLOURS)
  return new Map(ranked.map(([value], at) => [value, at < COLOURS ? newSeries(value, at) : others]))
}

function addTo(series, { start, end }) {
  series.total += end - start
  for (let at = Math.floor((start - from) / width); bars[at]?.start < end; at++) {
    series.times[at] += Math.min(end, bars[at].end) - Math.max(start, bars[at].start)
  }
}

function drawChart(series) {
  const meansIn = ({ start, end }, at) => series.map(({ times }) => times[at] / (end - start))
  const peak = Math.max(1, ...bars.map((bar, at) => meansIn(bar, at).reduce((sum, mean) => sum + mean, 0)))
  const power = 10 ** Math.floor(Math.log10(peak / 4))
  const tick = Math.max(1, power * [1, 2, 5, 10].find((factor) => peak / (factor * power) <= 5))
  const ticks = Math.ceil(peak / tick - 1e-9)
  const heightOf = (count) => (HEIGHT * count) / (ticks * tick)

  const grid = Array.from({ length: ticks + 1 }, (_, at) => {
    const y = HEIGHT - heightOf(at * tick)
    const label = shape('text', { x: -8, y: y + 4, 'text-anchor': 'end' }, at * tick)
    return shape('g', {}, shape('line', { x1: 0, x2: '100%', y1: y, y2: y }), label)
  })
  const stacks = bars.flatMap((bar, at) => {
    let y = HEIGHT
    return meansIn(bar, at).map((mean, which) => {
      y -= heightOf(mean)
      const { colour, label } = series[which]
      const place = across({ start: bar.start, end: bar.end - (bar.end - bar.start) / 8 })
      const title = shape('title', {}, `${label}: ${Number(mean.toFixed(2))} from ${timeText(bar.start)}`)
      return mean > 0 && shape('rect', { ...place, y, height: heightOf(mean), class: colour }, title)
    })
  })
  const every = Math.ceil(bars.length / (innerWidth < 720 ? 2 : 5))
  const dates = bars
    .filter((_bar, at) => at % every === 0)
    .map(({ start }) => shape('text', { x: percent(start - from), y: HEIGHT + 18 }, shortTime(start)))
  const attributes = { width: '100%', height: HEIGHT, role: 'img', 'aria-label': 'Resources in use over time' }
  return shape('svg', attributes, grid, stacks, dates)
}

const drawKey = ({ colour, label, total }) =>
  element(
    'li',
    {},
    shape(
      'svg',
      { width: 12, height: 12, 'aria-hidden': true },
      shape('rect', { width: 12, height: 12, rx: 3, class: colour }),
    ),
    element('span', {}, label),
    element('span', { class: 'dim' }, hoursOf(total)),
  )

function drawResource(resource, series) {
  const values = valuesOf(resource)
  const blocks = values.flatMap(({ value, spans }) =>
    spans.map((span) => {
      const title = shape('title', {}, `${value}: ${timeText(span.start)} to ${timeText(span.end)}`)
      return shape('rect', { ...across(span), height: 14, class: series.get(value).colour }, title)
    }),
  )
  const track = shape('rect', { width: '100%', height: 14, class: 'track' })
  const inWords = values.map(({ value, spans }) => `${value}: ${hoursOf(lengthOf(spans))}`).join(', ')
  return element(
    'li',
    { class: 'row' },
    element('p', {}, element('span', { class: 'dim' }, resource.kind), ` ${resource.name}`),
    element(
      'div',
      {},
      shape('svg', { width: '100%', height: 14, 'aria-hidden': true }, track, blocks),
      element('p', { class: 'values dim' }, inWords || 'No value of this trait'),
    ),
    element('p', {}, hoursOf(resource.usedMinutes * MINUTE)),
    element('p', { class: 'dim' }, hoursOf(resource.uncoveredMinutes * MINUTE)),
  )
}

function show() {
  const matches = matcher()
  const shown = resources.filter(({ searched }) => matches(searched))
  const series = seriesByValue()
  for (const { value, spans } of shown.flatMap(valuesOf)) for (const span of spans) addTo(series.get(value), span)
  const used = [...new Set(series.values())].filter(({ total }) => total > 0)
  byId('chart').replaceChildren(drawChart(used))
  byId('legend').replaceChildren(...used.map(drawKey))
  byId('status').textContent = countOf(shown.length, 'resource')
  showPaged(byId('resources'), shown, (resource) => drawResource(resource, series))
}

byId('window').textContent = `${timeText(from)} to ${timeText(to)}`
byId('bucket').textContent = `on average, per ${unit}`
byId('axis').append(...[from, to].map((time) => element('span', {}, shortTime(time))))
byId('trait').append(...[...traits.map((trait) => `trait ${trait}`), 'kind'].map((text) => element('option', {}, text)))
byId('trait').addEventListener('change', show)
byId('filter').addEventListener('input', show)
show()
