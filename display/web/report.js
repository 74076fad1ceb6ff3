// The page of `score --report`.

const AXES = {pt: 'pT (GeV)', eta: '|eta|', radius: 'production radius (mm)'};
const RESOLUTIONS = {
  q_over_pt: ['pT resolution (%)', 100],
  phi: ['phi resolution (mrad)', 1000],
  eta: ['eta resolution (0.001)', 1000],
  d0: ['d0 resolution (µm)', 1000],
  z0: ['z0 resolution (µm)', 1000],
};

/** Bins are drawn equally wide. `pointOf` gives a bin's [value, low, high, tooltip], or nothing. */
function binnedPlot(title, xName, {edges, bins}, pointOf, rangeOf = (points) => fromZero(points.map((p) => p[3]))) {
  const points = bins.map((bin, index) => [index + 0.5, ...(pointOf(bin) || [])]).filter((point) => point.length > 1);
  const labels = edges.map((edge, index) => [index, String(edge)]);
  return points.length ? plot({title, xName, x: [0, edges.length], y: rangeOf(points), labels, points}) : [];
}

/** In percent, with Wilson's interval of one sigma, which stays within 0 and 100. */
function share({part, whole}) {
  const middle = (part + 0.5) / (whole + 1);
  const half = Math.sqrt(part * (whole - part) / whole + 0.25) / (whole + 1);
  return whole && [100 * part / whole, 100 * (middle - half), 100 * (middle + half), `${part} of ${whole}`];
}

function resolutionPlot(name, axis, table) {
  const [title, scale] = RESOLUTIONS[name];
  return binnedPlot(title, `true ${AXES[axis]}`, table, (bin) => {
    if (!bin) return null;
    const width = scale * bin.width;
    const error = 0.96 * width / Math.sqrt(bin.tracks);  // of that quantile of a Gaussian
    return [width, width - error, width + error, `${rounded(width)} from ${bin.tracks} tracks`];
  });
}

function pullPlot(name, {largest, counts, tracks, mean, width}) {
  const step = 2 * largest / counts.length;
  const inside = total(counts);
  const peak = inside * step / Math.sqrt(2 * Math.PI);
  const gauss = (pull) => [pull, peak * Math.exp(-pull * pull / 2)];
  return plot({
    title: `${name.replace('_over_pt', '/pT')}: mean ${mean?.toFixed(2) ?? '–'}, width ${width?.toFixed(2) ?? '–'}`,
    xName: `pull; ${rounded(100 * (1 - inside / tracks), 2)}% lie beyond`,
    x: [-largest, largest],
    y: fromZero([peak, ...counts]),
    bars: counts.map((count, bin) => [bin * step - largest, (bin + 1) * step - largest, count]),
    curve: Array.from({length: 101}, (_, index) => gauss((index / 50 - 1) * largest)),
  });
}

function showReport(report) {
  const {cuts, parameters} = report;
  const names = Object.keys(RESOLUTIONS).filter((name) => name in parameters);
  const figure = (name, {part, whole}, of) =>
    [`${name}, ${counted(part)} of ${counted(whole)} ${of}`, whole ? `${(100 * part / whole).toFixed(2)}%` : '–'];
  const section = (title, note, figures) => [html('h2', {}, title), figures.flat().length
    ? [html('p', {class: 'note'}, note), plots(figures)]
    : html('p', {class: 'note'}, 'There are too few tracks or particles for this, or the results have no parameters.')];
  const nearTop = (points) => [Math.min(99, Math.floor(Math.min(...points.map((point) => point[2])))), 100];

  document.title = report.title;
  fill(document.body, {}, [
    html('h1', {}, report.title),
    tiles([['events', counted(report.events)], figure('efficiency', report.efficiency, 'particles'),
      figure('fakes', report.fakes, 'tracks'), figure('duplicates', report.duplicates, 'tracks')]),
    section('Efficiency',
      `Particles from ${cuts.min_pt} GeV, within |eta| ${cuts.max_eta}, with hits in ${cuts.min_layers} layers, made ` +
      `${cuts.min_radius} to ${cuts.max_radius} mm from the z axis. Each plot leaves off the cut on its own quantity.`,
      Object.keys(AXES).map((axis) =>
        binnedPlot('efficiency (%)', `true ${AXES[axis]}`, report.efficiency_by[axis], share, nearTop))),
    section('Fakes', 'Tracks in which no particle has over half of the hits.',
      ['pt', 'eta'].map((axis) => binnedPlot('fakes (%)', `fitted ${AXES[axis]}`, report.fakes_by[axis], share))),
    section('Resolution', '68% of the found particles from the beam line are this near the truth.',
      ['pt', 'eta'].flatMap((axis) => names.map((name) => resolutionPlot(name, axis, parameters[name][axis])))),
    section('Pulls', 'Fitted less true, over the fitted error. The curve is a Gaussian of width 1.',
      names.map((name) => pullPlot(name, parameters[name].pulls))),
  ]);
}

showReport(pageData());
