// The one way in which the pages make elements. Strings become text nodes, never markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(Infinity));
  return node;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

const pageData = () => JSON.parse(document.getElementById('data').textContent);

const counted = (count) => count.toLocaleString('en');
const rounded = (value, digits = 3) => (Number.isFinite(value) ? String(Number(value.toPrecision(digits))) : '–');
const total = (values) => values.reduce((sum, value) => sum + value, 0);

function tiles(figures) {
  return html('div', {class: 'tiles'},
    figures.map(([name, value]) => html('div', {class: 'tile'}, html('b', {}, value), html('span', {}, name))));
}

/** Up to about `most` round numbers from `low` to `high`. */
function ticks(low, high, most) {
  const decade = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = decade * [1, 2, 5, 10].find((factor) => (high - low) / (decade * factor) <= most * 1.001);
  const first = Math.ceil(low / step);
  return Array.from({length: Math.floor(high / step + 1e-9) - first + 1}, (_, index) => (first + index) * step);
}
