export const byId = (id) => document.getElementById(id)

export const payload = JSON.parse(byId('data').textContent)

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) if (value !== undefined) node.setAttribute(name, value)
  for (const child of children.flat()) if (child || child === 0) node.append(child)
  return node
}

/** Strings among the children become text nodes, never markup. */
export const element = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children)

export const shape = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children)

export const timeText = (time) => `${new Date(time).toISOString().slice(0, -5).replace('T', ' ')} UTC`

export const countOf = (count, noun) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`

const PAGE = 100

/** Draws a page of the items from position `first` on, and buttons for the rest, so that a long list stays quick. */
export function showPaged(list, items, draw, first = 0) {
  function more(words, from, to, isEarlier) {
    if (from >= to) return []
    const button = element('button', { type: 'button' }, `${words} (${(to - from).toLocaleString('en')})`)
    const row = element('li', { class: 'more' }, button)
    button.addEventListener('click', () => {
      const [start, end] = isEarlier ? [Math.max(from, to - PAGE), to] : [from, Math.min(to, from + PAGE)]
      const rows = items.slice(start, end).map(draw)
      row.replaceWith(
        ...(isEarlier ? [...more(words, from, start, true), ...rows] : [...rows, ...more(words, end, to)]),
      )
      const nearest = rows.at(isEarlier ? -1 : 0)
      nearest.tabIndex = -1
      nearest.focus()
    })
    return [row]
  }
  const end = Math.min(items.length, first + PAGE)
  list.replaceChildren(
    ...more('Show earlier', 0, first, true),
    ...items.slice(first, end).map(draw),
    ...more('Show more', end, items.length),
  )
}

/** Whether a lower-case text holds every word in the filter. */
export function matcher() {
  const words = byId('filter').value.toLowerCase().split(/\s+/)
  return (text) => words.every((word) => text.includes(word))
}

document.addEventListener('keydown', (event) => {
  if (event.key !== '/' || event.target === byId('filter')) return
  event.preventDefault()
  byId('filter').select()
  byId('filter').focus()
})
