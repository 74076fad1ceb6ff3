// The Hough plane of circles through the z axis, voted anew for each zoom.
//
// A hit at (r, phi) lies on the circle that starts at azimuth phi0 with curvature k, positive if clockwise, when
// phi0 = phi + asin(k r / 2). Each hit is so a curve, and the curves of a track's hits cross in a peak.

const MM_PER_M = 1000;
const CELL_PIXELS = 1.5;
const SLICE_IN_ETA = 0.02;

const wrapped = (angle) => angle - 2 * Math.PI * Math.round(angle / (2 * Math.PI));
const turnAt = (r, curvature) => Math.asin(curvature * r / (2 * MM_PER_M));

/** Where the curves of a track's outermost hit and of one half as far out cross, as [phi0, k]. */
function peakOf({points}) {
  const outer = nearest(points, ({r}) => -r, 0);
  if (!outer) return null;
  const inner = nearest(points, ({r}) => Math.abs(r - outer.r / 2), Infinity);
  const chord = Math.hypot(outer.x - inner.x, outer.y - inner.y);
  const curvature = 2 * MM_PER_M * (outer.x * inner.y - outer.y * inner.x) / (inner.r * outer.r * chord);
  const phi = wrapped(Math.atan2(outer.y, outer.x) + turnAt(outer.r, curvature));
  return Number.isFinite(phi) ? [phi, curvature] : null;
}

class HoughPlane {
  uName = 'azimuth at the z axis (rad)';
  vName = 'curvature (1/m)';
  followsChoice = true;
  ringed = [];

  constructor(event) {
    this.event = event;
    const {x, y, r} = event.hits;
    this.phi = Float32Array.from(x, (_, hit) => Math.atan2(y[hit], x[hit]));
    this.peaks = new Map(event.tracks.map((track) => [track, peakOf(track)]).filter(([, peak]) => peak));
    // Nearly all the tracks, or else the circles that reach the outermost hit.
    const curvatures = Float32Array.from(this.peaks.values(), (peak) => Math.abs(peak[1])).sort();
    const reaching = 2 * MM_PER_M / (extent(r)[1] || 1);
    const most = Math.max(1.15 * (curvatures[Math.floor(0.98 * curvatures.length)] ?? reaching), reaching / 100);
    this.bounds = [[-Math.PI, Math.PI], [-most, most]];
  }

  /** All hits, or those at the chosen track's polar angle: in a dense event only such a slice shows peaks. */
  voters() {
    const {hits: {r, z}, chosen} = this.event;
    const all = Uint32Array.from(r.keys());
    if (!this.peaks.has(chosen)) return all;
    const [first, last] = [chosen.path[0], chosen.path.at(-1)];
    const slope = (last.z - first.z) / (last.r - first.r);
    const own = new Set(chosen.hits);
    const reach = SLICE_IN_ETA * Math.hypot(1, slope);
    const isNear = (hit) => Math.abs(z[hit] - first.z - slope * (r[hit] - first.r)) < reach * r[hit];
    return all.filter((hit) => own.has(hit) || isNear(hit));
  }

  get caption() {
    return this.peaks.has(this.event.chosen) ? 'Hough plane of the hits near the track in r-z' : 'Hough plane';
  }

  /** Adds each curve's stretch within a row, whose ends are `above` and `below`, as +1 at its start and -1 after. */
  static voteRow(steps, phis, above, below, left, cellsPerRadian) {
    const columns = steps.length - 1;
    for (let voter = 0; voter < phis.length; ++voter) {
      const start = phis[voter] + below[voter] - left;
      const from = (start - 2 * Math.PI * Math.floor(start / (2 * Math.PI))) * cellsPerRadian;
      const length = (above[voter] - below[voter]) * cellsPerRadian;
      for (let at = from - 2 * Math.PI * cellsPerRadian; at < columns; at += 2 * Math.PI * cellsPerRadian) {
        if (!(at + length >= 0)) continue;
        ++steps[Math.max(Math.floor(at), 0)];
        --steps[Math.min(Math.floor(at + length) + 1, columns)];
      }
    }
  }

  static turnsAt(radii, curvature, turns) {
    for (let voter = 0; voter < radii.length; ++voter) turns[voter] = turnAt(radii[voter], curvature);
    return turns;
  }

  * paintVotes(context, frame, voters) {
    const [columns, rows] = [frame.width, frame.height].map((pixels) => Math.ceil(pixels / CELL_PIXELS));
    const [phis, radii] = [this.phi, this.event.hits.r].map((all) => new Float32Array(voters).map((hit) => all[hit]));
    const turnsAt = (row, turns) => HoughPlane.turnsAt(radii, frame.vAt(row * frame.height / rows), turns);
    const votes = new Int32Array(columns * rows);
    let [above, below] = [turnsAt(0, new Float64Array(voters.length)), new Float64Array(voters.length)];
    for (let row = 0; row < rows; ++row, [above, below] = [below, above]) {
      yield;
      const steps = new Int32Array(columns + 1);
      HoughPlane.voteRow(steps, phis, above, turnsAt(row + 1, below), frame.uAt(0), columns / frame.uSpan);
      for (let column = 0, sum = 0; column < columns; ++column) votes[row * columns + column] = sum += steps[column];
    }
    const [, most] = extent(votes);
    const floor = 0.6 * total(votes) / votes.length;  // most of what chance gives is left out
    yield;
    const shadeAt = (cell) => (Math.max(votes[cell] - floor, 0) / (most - floor || 1)) ** 0.8;
    paintShades(context, frame, columns, rows, shadeAt);
  }

  pixelOf(track, frame) {
    const [phi, curvature] = this.peaks.get(track) ?? [NaN, NaN];
    return [frame.x(phi), frame.y(curvature)];
  }

  * paint(context, frame) {
    const voters = this.voters();
    yield;
    if (this.event.isShown('hits')) yield* this.paintVotes(context, frame, voters);
    const hasVoted = new Uint8Array(this.phi.length);
    for (const hit of voters) hasVoted[hit] = 1;
    this.ringed = this.event.shownTracks()
      .filter(({hits}) => 2 * total(hits.map((hit) => hasVoted[hit])) > hits.length);
    const isCrowded = this.ringed.length * frame.uSpan / (2 * Math.PI) > 500;
    for (const [index, track] of this.ringed.entries()) {
      if (index % 200 === 0) yield;
      context.strokeStyle = TRACK_COLOURS[track.kind];
      circle(context, ...this.pixelOf(track, frame), isCrowded ? 2 : 4.5);
    }
  }

  highlight(context, frame) {
    Object.assign(context, {strokeStyle: 'black', lineWidth: 2});
    for (const track of this.event.chosenTracks) circle(context, ...this.pixelOf(track, frame), 9);
  }

  click(x, y, frame) {
    this.event.choose(nearest(this.ringed, (track) => {
      const [peakX, peakY] = this.pixelOf(track, frame);
      return Math.hypot(peakX - x, peakY - y);
    }));
  }
}
