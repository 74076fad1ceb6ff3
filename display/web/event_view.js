// One event: its views, their switches, and the details of what is chosen. The scene is from scene.cpp.

const UNITS = {q_over_pt: '1/GeV', phi: 'rad', eta: '', d0: 'mm', z0: 'mm'};

function trackDetails(track) {
  const pt = track.pt ?? 1 / Math.abs(track.q_over_pt?.[0]);
  const measured = ([name, unit]) => {
    const [value, sigma] = track[name] ?? [null];
    return value !== null && [name, `${rounded(value, 5)}${sigma ? ` ± ${rounded(sigma, 2)}` : ''} ${unit}`];
  };
  return [
    [track.kind === 'missed' ? 'particle' : 'track', track.id],
    track.kind !== 'track' && ['verdict', track.kind],
    track.particle && ['particle', `${track.particle}, with ${track.shared} of the hits`],
    ['hits', track.hits.length],
    Number.isFinite(pt) && ['pT', `${rounded(pt, 4)} GeV`],
    ...Object.entries(UNITS).map(measured),
    track.ndf && ['chi2 / ndf', `${rounded(track.chi2)} / ${track.ndf}`],
    track.vertex && ['vertex', track.vertex],
  ];
}

function vertexDetails({id, kind, position, tracks, chi2, ndf, mass}) {
  return [
    ['vertex', id], ['kind', kind], ['x, y, z', `${position.map((value) => rounded(value, 5)).join(', ')} mm`],
    ['tracks', tracks], ['chi2 / ndf', `${rounded(chi2)} / ${ndf}`], mass && ['mass', `${rounded(mass, 4)} GeV`],
  ];
}

/** What suits the hits' shape: a plane, planes downstream of a target, or a detector around the beam. */
function usualViews({z, r}) {
  const [low, high] = extent(z);
  if (low === high) return ['x-y', 'Hough'];
  const isForward = Math.min(-low, high) < 0.1 * (high - low) && high - low > extent(r)[1];
  return isForward ? ['x-y', 'z-x', 'z-y'] : ['x-y', 'r-z', 'Hough'];
}

class EventView {
  /** `switches` maps names to whether they are on. It is kept up to date, and can be handed to the next view. */
  constructor(scene, switches = new Map()) {
    this.switches = switches;
    this.load(scene);
    this.panels = new Map();
    this.views = html('div', {class: 'views'});
    this.details = html('dl', {class: 'details'});
    const usual = usualViews(this.hits);
    const layer = (name, count, colour) =>
      this.checkbox(name, true, `${name} ${counted(count)}`, colour, () => this.repaint());
    this.element = html('div', {},
      html('div', {class: 'switches'},
        html('div', {},
          layer('hits', scene.x.length, '#586374'),
          this.modules.length > 0 ? [layer('modules', this.modules.length, MODULE_COLOURS.live)] : [],
          Object.entries(this.counts).map(([kind, count]) => layer(kind, count, TRACK_COLOURS[kind])),
          layer('vertices', this.vertices.length, VERTEX_COLOURS.primary)),
        html('div', {}, [...Object.keys(PROJECTIONS), 'Hough'].map((name) =>
          this.checkbox(name, usual.includes(name), name, '#586374', () => this.arrange())))),
      this.views, this.details);
    this.choose(null);
    this.arrange();
  }

  load({x, y, z, tracks, vertices, modules = []}) {
    this.modules = modules.map(({live, corners}) => ({live, path: [...corners, corners[0]].map(pointAt)}));
    this.hits = {x, y, z, r: x.map((_, hit) => Math.hypot(x[hit], y[hit]))};
    this.vertices = vertices.map((vertex, index) => ({...vertex, id: index + 1, point: pointAt(vertex.position)}));
    const kinds = Object.keys(TRACK_COLOURS);
    this.tracks = tracks.sort((one, other) => kinds.indexOf(one.kind) - kinds.indexOf(other.kind));
    this.counts = {};
    for (const track of tracks) {
      this.counts[track.kind] = (this.counts[track.kind] ?? 0) + 1;
      const origin = track.origin ? pointAt(track.origin) : this.vertices[track.vertex - 1]?.point;
      const from = origin ?? pointAt([0, 0, track.z0?.[0]]);
      const distance = (point) => Math.hypot(point.x - from.x, point.y - from.y, point.z - from.z);
      track.points = track.hits.map((hit) => pointAt([x[hit], y[hit], z[hit]]));
      // Only Sagitta's own tracks are known to list their hits in order.
      if (!('ndf' in track)) track.points.sort((one, other) => distance(one) - distance(other));
      track.path = origin ? [origin, ...track.points] : track.points;
    }
  }

  checkbox(name, isUsual, text, colour, changed) {
    const input = html('input', {type: 'checkbox', name, style: `accent-color: ${colour}`});
    input.checked = this.switches.get(name) ?? isUsual;
    input.onchange = () => {
      this.switches.set(name, input.checked);
      changed();
    };
    (this.inputs ??= new Map()).set(name, input);
    return html('label', {}, input, ` ${text}`);
  }

  isShown(name) { return this.inputs.get(name).checked; }
  shownTracks() { return this.tracks.filter((track) => this.isShown(track.kind)); }
  shownModules() { return this.modules.length > 0 && this.isShown('modules') ? this.modules : []; }
  shownVertices() { return this.isShown('vertices') ? this.vertices : []; }

  arrange() {
    const names = [...Object.keys(PROJECTIONS), 'Hough'].filter((name) => this.isShown(name));
    for (const name of names.filter((wanted) => !this.panels.has(wanted))) {
      const viewport = new Viewport(name === 'Hough' ? new HoughPlane(this) : new Projection(name, this));
      const caption = html('figcaption', {}, viewport.view.caption);
      this.panels.set(name, {viewport, caption, figure: html('figure', {'data-view': name}, caption, viewport.canvas)});
    }
    this.views.replaceChildren(...names.map((name) => this.panels.get(name).figure));
  }

  repaint() {
    for (const {viewport} of this.panels.values()) viewport.repaint();
  }

  close() {
    for (const {viewport} of this.panels.values()) viewport.close();
  }

  /** A track, a vertex or null. */
  choose(item) {
    if (item === this.chosen) return;
    this.chosen = item;
    this.chosenTracks = item ? this.tracks.filter((track) => track === item || track.vertex === item.id) : [];
    const rows = item ? (item.path ? trackDetails : vertexDetails)(item).filter(Boolean)
      : [['', 'Click a track, a vertex or a peak. Scroll to zoom, drag to move, double-click to see all.']];
    this.details.replaceChildren(
      ...rows.map(([name, value]) => html('div', {}, html('dt', {}, name), html('dd', {}, String(value)))));
    for (const {viewport, caption} of this.panels.values()) {
      caption.textContent = viewport.view.caption;
      viewport.show();
      if (viewport.view.followsChoice) viewport.repaint();
    }
  }
}
