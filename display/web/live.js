// The service's live page. The service gives totals; rates are their differences over the last seconds.

const OVERVIEW_MS = 1000;
const SAMPLE_MS = 5000;
const RATE_OVERVIEWS = 5;
const HISTORY_SECONDS = 120;
const ACTIVITIES = {
  busy: 'work', no_stream: 'have no stream', feeder: 'wait for a feeder', results: 'wait for results to be read',
  master: 'wait for a master', link: 'wait for the link',
};

function table(title, header, rows) {
  const row = (tag) => (cells) => html('tr', {}, cells.map((cell) => html(tag, {}, cell)));
  return html('div', {id: title.toLowerCase()}, html('h2', {}, title),
    rows.length ? html('table', {}, row('th')(header), rows.map(row('td'))) : html('p', {class: 'note'}, 'none'));
}

/** Interpolated within its bin. */
function quantile({bounds}, counts, share) {
  let left = share * total(counts);
  const bin = counts.findIndex((count) => count > 0 && (left -= count) <= 0);
  if (bin < 0) return NaN;
  if (bin === bounds.length) return bounds.at(-1);
  return bounds[bin] + (bounds[bin] - (bounds[bin - 1] ?? 0)) * left / counts[bin];
}

function histogramPlot({title, bounds, counts}) {
  const inside = counts.slice(1, -1);
  return plot({
    title, xName: `${counted(counts[0])} below, ${counted(counts.at(-1))} above`, x: [bounds[0], bounds.at(-1)],
    y: fromZero(inside), bars: inside.map((count, bin) => [bounds[bin], bounds[bin + 1], count]),
  });
}

/** The change from one overview to a later one. */
class Interval {
  constructor(before, now) {
    Object.assign(this, {before, now});
  }

  /** Per second. What did not exist before counts from 0. */
  rate(totalIn) {
    return (totalIn(this.now) - (totalIn(this.before) ?? 0)) / (this.now.uptime_seconds - this.before.uptime_seconds);
  }

  latencyMs(share) {
    const {latency} = this.now;
    return 1000 * quantile(latency, latency.counts.map((count, bin) => count - this.before.latency.counts[bin]), share);
  }
}

function tables(interval) {
  const {now} = interval;
  const rate = (totalIn) => rounded(interval.rate(totalIn));
  const stateOf = ({state}) => html('span', {class: state === 'lost' ? 'trouble' : ''}, state);
  const masters = now.masters.map((master, index) => [
    master.rank, master.host, stateOf(master), rate((all) => all.masters[index]?.events_done),
    counted(master.events_done),
  ]);
  const waits = Object.entries(ACTIVITIES).map(([name, words]) => [words, rounded(100 * now.device_shares[name], 2)]);
  const nodes = now.workers.map((worker, index) => [
    worker.rank, worker.host, stateOf(worker),
    rate((all) => all.workers[index]?.events_done), counted(worker.events_done), worker.events_held,
    worker.devices_retired,
  ]);
  const devices = now.workers.flatMap((worker, index) => worker.devices.map((name, device) => {
    const work = (all) => all.workers[index]?.device_work[device];
    const busy = Math.min(100 * interval.rate((all) => work(all)?.busy_seconds), 100);
    return [worker.rank, name, rate((all) => work(all)?.events), rounded(busy, 2)];
  }));
  const streams = now.streams.toSorted((one, other) => one.id - other.id).map((stream) => [
    stream.name, stream.detector, stream.priority,
    rate((all) => all.streams.find(({id}) => id === stream.id)?.events_done), counted(stream.events_done),
    stream.events_waiting,
  ]);
  const lines = Object.entries(now.lines_fired).map(([name, count]) =>
    [name, rate((all) => all.lines_fired[name]), counted(count), rounded(100 * count / now.events_done)]);
  return html('div', {class: 'tables'},
    table('Time', ['devices', '%'], waits),
    table('Masters', ['rank', 'host', 'state', 'events/s', 'done'], masters),
    table('Nodes', ['rank', 'host', 'state', 'events/s', 'done', 'holds', 'GPUs retired'], nodes),
    table('Devices', ['rank', 'device', 'events/s', 'busy %'], devices),
    table('Streams', ['name', 'detector', 'priority', 'events/s', 'done', 'waiting'], streams),
    table('Trigger', ['line', 'events/s', 'fired', '% of all'], lines));
}

class LivePage {
  state = html('span', {id: 'state'});
  figures = html('div', {});
  sampleTitle = html('span', {}, 'None yet. ');
  hold = html('input', {type: 'checkbox', name: 'hold'});
  sample = html('div', {id: 'sample'});
  switches = new Map();
  recent = [];
  history = [];

  constructor() {
    document.body.append(html('h1', {}, 'Sagitta: ', this.state), this.figures, html('h2', {}, 'Sampled event'),
      html('p', {}, this.sampleTitle, html('label', {}, this.hold, ' hold this one')), this.sample);
    for (const gesture of ['pointerdown', 'wheel']) {
      this.sample.addEventListener(gesture, ({target}) => { this.hold.checked ||= target.tagName === 'CANVAS'; });
    }
  }

  showState(words, isTrouble) {
    this.state.textContent = words;
    this.state.className = isTrouble ? 'trouble' : '';
  }

  showOverview(now) {
    const last = this.recent.at(-1);
    const hasRestarted = last && (last.pid !== now.pid || last.uptime_seconds > now.uptime_seconds);
    if (hasRestarted) [this.recent, this.history] = [[], []];
    this.recent = [...this.recent.slice(-RATE_OVERVIEWS), now];
    const interval = new Interval(this.recent[0], now);
    const moment = {time: now.uptime_seconds, rate: interval.rate((all) => all.events_done),
      latency: interval.latencyMs(0.5), waiting: now.events_waiting};
    this.history = [...this.history.filter(({time}) => time > moment.time - HISTORY_SECONDS), moment];

    const lost = now.workers.filter(({state}) => state === 'lost').length;
    const state = now.ready ? 'ready' : now.draining ? 'draining' : 'starting';
    this.showState(lost ? `${state}, ${lost} of ${now.workers.length} workers lost` : state, lost > 0);
    this.figures.replaceChildren(
      tiles([
        ['events/s', rounded(moment.rate)], ['tracks/s', rounded(interval.rate((all) => all.tracks))],
        ['accepted/s', rounded(interval.rate((all) => all.events_accepted))],
        ['ms median latency', rounded(moment.latency, 2)], ['ms at 99%', rounded(interval.latencyMs(0.99), 2)],
        ['queued', counted(now.events_queued)], ['on workers', counted(now.events_waiting - now.events_queued)],
        ['done', counted(now.events_done)], ['failed', counted(now.events_failed)],
        ['resent', counted(now.events_resent)], ['s up', counted(Math.round(now.uptime_seconds))],
      ]),
      plots([this.trend('events/s', 'rate'), this.trend('median latency (ms)', 'latency'),
        this.trend('events waiting', 'waiting')]),
      tables(interval),
      html('h2', {}, 'Tracks of all nodes, since the start'),
      now.histograms.length ? plots(now.histograms.map(histogramPlot)) : html('p', {class: 'note'}, 'none'));
  }

  trend(title, name) {
    const end = this.history.at(-1).time;
    const curve = this.history.map((moment) => [moment.time - end, moment[name]]).filter(([, y]) => Number.isFinite(y));
    return plot({title, xName: 'seconds', x: [-HISTORY_SECONDS, 0], y: fromZero(curve.map(([, y]) => y)), curve});
  }

  showSample(scene) {
    if (!scene || this.hold.checked || scene.title === this.shownTitle) return;
    this.shownTitle = scene.title;
    this.sampleTitle.textContent = `${scene.title} `;
    this.view?.close();
    this.view = new EventView(scene, this.switches);
    this.sample.replaceChildren(this.view.element);
  }

  /** It goes on asking, since `launch` starts a fallen service again. */
  async follow(path, pause, isWanted, show) {
    for (;; await new Promise((resume) => setTimeout(resume, pause()))) {
      if (!isWanted()) continue;
      const answer = await fetch(path, {signal: AbortSignal.timeout(10000)})
        .then((response) => response.json()).catch(() => undefined);
      if (answer === undefined) this.showState('no answer from the service', true);
      else show(answer);
    }
  }
}

const page = new LivePage();
page.follow('overview.json', () => OVERVIEW_MS, () => true, (overview) => page.showOverview(overview));
page.follow('event.json', () => (page.view ? SAMPLE_MS : OVERVIEW_MS), () => !document.hidden && !page.hold.checked,
  (scene) => page.showSample(scene));
