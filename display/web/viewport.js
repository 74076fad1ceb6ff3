// A canvas with axes that pans and zooms.
//
// Gestures only move the last picture, so they cost the same for any event. The sharp one is painted off screen,
// a few milliseconds in each frame.

const MARGIN = {left: 50, right: 8, top: 6, bottom: 32};
const PAINT_MS_PER_FRAME = 6;
const REST_MS_BEFORE_PAINT = 100;
const DEEPEST_ZOOM = 1e6;

/** A rectangle of the plane on one of pixels. */
class Frame {
  constructor({u, v, uSpan, vSpan}, width, height) {
    Object.assign(this, {u, v, uSpan, vSpan, width, height});
  }
  x(u) { return ((u - this.u) / this.uSpan + 0.5) * this.width; }
  y(v) { return (0.5 - (v - this.v) / this.vSpan) * this.height; }
  uAt(x) { return this.u + (x / this.width - 0.5) * this.uSpan; }
  vAt(y) { return this.v + (0.5 - y / this.height) * this.vSpan; }
}

class Viewport {
  static painting = [];

  /** Spends one frame's share on the unfinished pictures in turn, so that a slow one holds no other up. */
  static paintSome() {
    const deadline = performance.now() + PAINT_MS_PER_FRAME;
    const queue = Viewport.painting;
    while (queue.length && performance.now() < deadline) {
      const job = queue.shift();
      if (!job.next().done) queue.push(job);
    }
    if (queue.length) requestAnimationFrame(Viewport.paintSome);
  }

  /**
   * `view` has `uName`, `vName`, `bounds` as [[low, high], [low, high]], `isToScale`, a generator `paint(context,
   * frame)` that yields often, `highlight(context, frame)` and `click(x, y, frame)`.
   */
  constructor(view) {
    this.view = view;
    this.canvas = html('canvas', {'aria-busy': true});
    this.observer = new ResizeObserver(() => this.resize());
    this.observer.observe(this.canvas);
    this.listen();
  }

  close() {
    this.observer.disconnect();
    this.stopPainting();
  }

  resize() {
    const width = this.canvas.clientWidth - MARGIN.left - MARGIN.right;
    const height = this.canvas.clientHeight - MARGIN.top - MARGIN.bottom;
    if (width <= 0 || height <= 0) return;
    this.canvas.width = this.canvas.clientWidth * devicePixelRatio;
    this.canvas.height = this.canvas.clientHeight * devicePixelRatio;
    const [[uLow, uHigh], [vLow, vHigh]] = this.view.bounds;
    const whole = {u: (uLow + uHigh) / 2, v: (vLow + vHigh) / 2, uSpan: uHigh - uLow, vSpan: vHigh - vLow};
    if (this.view.isToScale) {
      const perPixel = Math.max(whole.uSpan / width, whole.vSpan / height);
      Object.assign(whole, {uSpan: perPixel * width, vSpan: perPixel * height});
    }
    const zoom = this.frame ? this.frame.uSpan / this.whole.uSpan : 1;
    this.whole = new Frame(whole, width, height);
    this.moveTo({...(this.frame ?? whole), uSpan: zoom * whole.uSpan, vSpan: zoom * whole.vSpan}, 0);
  }

  listen() {
    const {canvas} = this;
    const at = (event) => [event.offsetX - MARGIN.left, event.offsetY - MARGIN.top];
    let grip = null;
    canvas.addEventListener('wheel', (event) => {
      event.preventDefault();
      this.zoom(...at(event), Math.exp(event.deltaY * (event.deltaMode ? 0.06 : 0.002)));
    }, {passive: false});
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      grip = {start: at(event), frame: this.frame, hasMoved: false};
    };
    canvas.onpointermove = (event) => {
      if (!grip) return;
      const [[x, y], [startX, startY], {frame}] = [at(event), grip.start, grip];
      grip.hasMoved ||= Math.hypot(x - startX, y - startY) > 3;
      if (!grip.hasMoved) return;
      this.moveTo(
        {...frame, u: frame.u + frame.uAt(startX) - frame.uAt(x), v: frame.v + frame.vAt(startY) - frame.vAt(y)});
    };
    canvas.onpointerup = (event) => {
      if (grip && !grip.hasMoved) this.view.click(...at(event), this.frame);
      grip = null;
    };
    canvas.onpointercancel = () => { grip = null; };
    canvas.ondblclick = () => this.moveTo(this.whole, 0);
  }

  /** The point under the pointer stays there. */
  zoom(x, y, wanted) {
    const {frame} = this;
    const widest = this.whole.uSpan / frame.uSpan;
    const factor = Math.min(Math.max(wanted, widest / DEEPEST_ZOOM), 2 * widest);
    const [u, v] = [frame.uAt(x), frame.vAt(y)];
    this.moveTo({u: u + (frame.u - u) * factor, v: v + (frame.v - v) * factor,
      uSpan: frame.uSpan * factor, vSpan: frame.vSpan * factor});
  }

  moveTo(window, rest = REST_MS_BEFORE_PAINT) {
    this.frame = new Frame(window, this.whole.width, this.whole.height);
    this.show();
    this.repaint(rest);
  }

  stopPainting() {
    clearTimeout(this.timer);
    this.job?.return();
  }

  repaint(rest = 0) {
    if (!this.frame) return;
    this.stopPainting();
    this.canvas.setAttribute('aria-busy', true);
    this.timer = setTimeout(() => {
      this.job = this.paintSharply(this.frame);
      if (Viewport.painting.push(this.job) === 1) requestAnimationFrame(Viewport.paintSome);
    }, rest);
  }

  * paintSharply(frame) {
    const image = html('canvas', {width: frame.width * devicePixelRatio, height: frame.height * devicePixelRatio});
    const context = image.getContext('2d', {willReadFrequently: true});
    context.scale(devicePixelRatio, devicePixelRatio);
    for (const _ of this.view.paint(context, frame)) {
      context.getImageData(0, 0, 1, 1);  // or the browser would save all the drawing up for one long frame
      yield;
    }
    this.picture = {image, frame};
    this.show();
    this.canvas.setAttribute('aria-busy', false);
  }

  show() {
    const {frame, picture} = this;
    if (!frame) return;
    const context = this.canvas.getContext('2d');
    context.reset();
    context.scale(devicePixelRatio, devicePixelRatio);
    context.translate(MARGIN.left, MARGIN.top);
    this.drawAxes(context, frame);
    context.rect(0, 0, frame.width, frame.height);
    context.clip();
    if (picture) {
      const old = picture.frame;
      context.drawImage(picture.image, frame.x(old.uAt(0)), frame.y(old.vAt(0)),
        frame.width * old.uSpan / frame.uSpan, frame.height * old.vSpan / frame.vSpan);
    }
    this.view.highlight(context, frame);
  }

  drawAxes(context, frame) {
    Object.assign(context, {font: '11px system-ui, sans-serif', fillStyle: '#586374', strokeStyle: '#b9c1cc'});
    context.strokeRect(-0.5, -0.5, frame.width + 1, frame.height + 1);
    context.textAlign = 'center';
    for (const u of ticks(frame.uAt(0), frame.uAt(frame.width), frame.width / 55)) {
      context.fillRect(frame.x(u), frame.height, 1, 3);
      context.fillText(rounded(u, 9), frame.x(u), frame.height + 14);
    }
    context.fillText(this.view.uName, frame.width / 2, frame.height + 27);
    context.textAlign = 'right';
    for (const v of ticks(frame.vAt(frame.height), frame.vAt(0), frame.height / 45)) {
      context.fillRect(-3, frame.y(v), 3, 1);
      context.fillText(rounded(v, 9), -5, frame.y(v) + 4, MARGIN.left - 18);
    }
    context.save();
    context.rotate(-Math.PI / 2);
    context.textAlign = 'center';
    context.fillText(this.view.vName, -frame.height / 2, 11 - MARGIN.left);
    context.restore();
  }
}

/** Paints a grid of values from 0 to 1 over the frame, from clear to ink. */
function paintShades(context, frame, columns, rows, shadeAt) {
  const image = new ImageData(columns, rows);
  const pixels = new Uint32Array(image.data.buffer);
  const ink = 0x30241c;  // blue, green, red
  for (let cell = 0; cell < pixels.length; ++cell) pixels[cell] = (255 * shadeAt(cell)) << 24 | ink;
  const grid = html('canvas', {width: columns, height: rows});
  grid.getContext('2d', {willReadFrequently: true}).putImageData(image, 0, 0);
  context.drawImage(grid, 0, 0, frame.width, frame.height);
}
