// An event seen along an axis. Tracks go through their own hits, so no field or shape of track is assumed.

/** In the order of drawing, so that the rare ones lie on top. The colours differ for the colour-blind too. */
const TRACK_COLOURS =
  {track: '#0072b2', unjudged: '#56b4e9', found: '#009e73', duplicate: '#cc79a7', missed: '#e69f00', fake: '#d0201a'};
const VERTEX_COLOURS = {primary: '#1c2430', displaced: '#7b2fbe'};
const MODULE_COLOURS = {live: '#c9d1db', dead: '#8c5a2b'};
const PICK_PIXELS = 8;

const PROJECTIONS = {'x-y': ['x', 'y'], 'r-z': ['z', 'r'], 'z-x': ['z', 'x'], 'z-y': ['z', 'y']};

const pointAt = ([x, y, z]) => ({x, y, z: z ?? 0, r: Math.hypot(x, y)});

function extent(values) {
  let [low, high] = [0, 0];
  for (const value of values) [low, high] = [Math.min(low, value), Math.max(high, value)];
  return [low, high];
}

function padded([low, high]) {
  const margin = 0.03 * (high - low) || 1;
  return [low - margin, high + margin];
}

function distanceToSegment(x, y, [fromX, fromY], [toX, toY]) {
  const [dx, dy] = [toX - fromX, toY - fromY];
  const along = Math.min(Math.max(((x - fromX) * dx + (y - fromY) * dy) / (dx * dx + dy * dy || 1), 0), 1);
  return Math.hypot(fromX + along * dx - x, fromY + along * dy - y);
}

/** The item with the least distance, if that is within `reach`. */
function nearest(items, distanceOf, reach = PICK_PIXELS) {
  let best = null;
  for (const item of items) {
    const distance = distanceOf(item);
    if (distance < reach) [best, reach] = [item, distance];
  }
  return best;
}

function circle(context, x, y, radius) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.stroke();
}

class Projection {
  constructor(name, event) {
    [this.uAxis, this.vAxis] = PROJECTIONS[name];
    this.event = event;
    this.caption = name;
    this.uName = `${this.uAxis} (mm)`;
    this.vName = `${this.vAxis} (mm)`;
    this.isToScale = name === 'x-y';
    this.bounds = [this.uAxis, this.vAxis].map((axis) => padded(extent(event.hits[axis])));
  }

  pixelOf(point, frame) { return [frame.x(point[this.uAxis]), frame.y(point[this.vAxis])]; }

  stroke(context, frame, track) {
    context.beginPath();
    for (const point of track.path) context.lineTo(...this.pixelOf(point, frame));
    context.stroke();
  }

  * paintHits(context, frame) {
    const [us, vs] = [this.event.hits[this.uAxis], this.event.hits[this.vAxis]];
    const {width, height} = frame;
    const counts = new Uint32Array(width * height);
    const inView = [];
    for (let hit = 0; hit < us.length; ++hit) {
      const x = Math.floor(frame.x(us[hit]));
      const y = Math.floor(frame.y(vs[hit]));
      if (x >= 0 && x < width && y >= 0 && y < height) {
        ++counts[y * width + x];
        inView.push(hit);
      }
      if (hit % 20000 === 0) yield;
    }
    // Few hits are dots; many are single pixels, darker where they pile up.
    if (inView.length > 10000) {
      paintShades(context, frame, width, height, (pixel) => counts[pixel] / (counts[pixel] + 3));
      return;
    }
    context.fillStyle = '#586374';
    for (const hit of inView) context.fillRect(frame.x(us[hit]) - 1.25, frame.y(vs[hit]) - 1.25, 2.5, 2.5);
  }

  * paint(context, frame) {
    const modules = this.event.shownModules();
    for (const [live, colour] of [[true, MODULE_COLOURS.live], [false, MODULE_COLOURS.dead]]) {
      for (const [index, module] of modules.entries()) {
        if (index % 1000 === 0) yield;
        context.strokeStyle = colour;
        if (module.live === live) this.stroke(context, frame, module);
      }
    }
    const tracks = this.event.shownTracks();
    const zoom = (this.bounds[0][1] - this.bounds[0][0]) / frame.uSpan;
    for (const [index, track] of tracks.entries()) {
      if (index % 40 === 0) yield;
      // A crowd is drawn faintly, so that its shape and the rare kinds show.
      context.globalAlpha = Math.min(Math.max(300 * Math.sqrt(zoom) / this.event.counts[track.kind], 0.15), 0.9);
      context.strokeStyle = TRACK_COLOURS[track.kind];
      this.stroke(context, frame, track);
    }
    context.globalAlpha = 1;
    if (this.event.isShown('hits')) yield* this.paintHits(context, frame);
    for (const [index, vertex] of this.event.shownVertices().entries()) {
      if (index % 200 === 0) yield;
      context.strokeStyle = VERTEX_COLOURS[vertex.kind];
      circle(context, ...this.pixelOf(vertex.point, frame), 3.5);
    }
  }

  highlight(context, frame) {
    const {chosen} = this.event;
    if (!chosen) return;
    for (const [colour, width] of [['white', 6], ['black', 2]]) {
      Object.assign(context, {strokeStyle: colour, lineWidth: width});
      for (const track of this.event.chosenTracks) this.stroke(context, frame, track);
      for (const point of chosen.points ?? [chosen.point]) circle(context, ...this.pixelOf(point, frame), 3);
    }
  }

  click(x, y, frame) {
    const fromVertex = ({point}) => {
      const pixel = this.pixelOf(point, frame);
      return distanceToSegment(x, y, pixel, pixel);
    };
    const fromTrack = ({path}) => {
      const pixels = path.map((point) => this.pixelOf(point, frame));
      return pixels.reduce(
        (least, pixel, index) => Math.min(least, distanceToSegment(x, y, pixels[index - 1] ?? pixel, pixel)), Infinity);
    };
    this.event.choose(
      nearest(this.event.shownVertices(), fromVertex, 5) ?? nearest(this.event.shownTracks(), fromTrack));
  }
}
