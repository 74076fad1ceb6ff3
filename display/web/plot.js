// Small plots as SVG.

/**
 * `x` and `y` are [from, to]. `bars` are [from, to, height], `points` are [x, y, low, high, tooltip], and `curve` is
 * of [x, y]. `labels` are [x, text], in place of round numbers.
 */
function plot({title, xName, x, y, labels, bars = [], points = [], curve = []}) {
  const [width, height, left, right, top, bottom] = [300, 190, 46, 288, 10, 156];
  const across = (value) => left + (right - left) * (value - x[0]) / (x[1] - x[0]);
  const up = (value) => bottom - (bottom - top) * (value - y[0]) / (y[1] - y[0]);
  const text = (at, level, anchor, words) => svg('text', {x: at, y: level, 'text-anchor': anchor}, words);
  const short = (value) => (value >= 1e6 ? `${rounded(value / 1e6)}M` : rounded(value, 6));
  return html('figure', {}, html('figcaption', {}, title), svg('svg', {viewBox: `0 0 ${width} ${height}`},
    ticks(...y, 5).map((value) => [
      svg('line', {class: 'grid', x1: left, x2: right, y1: up(value), y2: up(value)}),
      text(left - 4, up(value) + 3, 'end', short(value)),
    ]),
    (labels ?? ticks(...x, 7).map((value) => [value, short(value)])).map(([value, words]) => [
      svg('line', {class: 'grid', x1: across(value), x2: across(value), y1: top, y2: bottom}),
      text(across(value), bottom + 13, 'middle', words),
    ]),
    text(right, height - 6, 'end', xName),
    bars.map(([from, to, value]) => svg('rect',
      {class: 'bar', x: across(from), width: across(to) - across(from), y: up(value), height: bottom - up(value)},
      svg('title', {}, counted(value)))),
    points.map(([at, value, low, high, tooltip]) => svg('g', {class: 'point'}, svg('title', {}, tooltip),
      svg('line', {x1: across(at), x2: across(at), y1: up(low), y2: up(high)}),
      svg('circle', {cx: across(at), cy: up(value), r: 2.5}))),
    svg('polyline', {class: 'curve', points: curve.map(([at, value]) => `${across(at)},${up(value)}`).join(' ')})));
}

const fromZero = (values) => [0, 1.08 * Math.max(0, ...values) || 1];
const plots = (figures) => html('div', {class: 'plots'}, figures);
