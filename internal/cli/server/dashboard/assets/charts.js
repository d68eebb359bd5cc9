import { h, svg } from './dom.js';
import { compact, count, duration, label, percent, verdicts } from './format.js';

// slots returns one bucket for each step of the period, empty ones included.
function slots({ since, steps, step_ns: stepNs, buckets }) {
  const byStart = new Map(buckets.map((b) => [Date.parse(b.start), b]));
  return Array.from({ length: steps }, (_, i) => {
    const start = Date.parse(since) + (i * stepNs) / 1e6;
    return { verdicts: {}, ...byStart.get(start), start };
  });
}

const total = (slot) => verdicts.reduce((sum, v) => sum + (slot.verdicts[v] ?? 0), 0);
const legend = (items) => h('.legend', items.map(([tone, text]) => h('span', { 'data-tone': tone }, text)));
const clock = { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' };
const day = { month: 'short', day: 'numeric' };
const when = (slot, style) => new Date(slot.start).toLocaleString(undefined, style);

function frame(description, all, scale, plot) {
  const style = all.at(-1).start - all[0].start > 24 * 3600e3 ? day : clock;
  return h('.chart', { role: 'img', 'aria-label': description },
    h('.scale', scale.map((text) => h('span', text))),
    h('.plot', plot),
    h('.axis', h('span', when(all[0], style)), h('span', when(all[all.length >> 1], style)), h('span', 'now')));
}

// verdictChart calls pick with the start and end of a bar that is clicked.
export function verdictChart(stats, pick) {
  const all = slots(stats);
  const most = Math.max(2, ...all.map(total));
  const unit = 2 * 10 ** Math.floor(Math.log10(most / 2));
  const top = Math.ceil(most / unit) * unit;
  const bars = all.map((slot) => {
    const present = verdicts.filter((v) => slot.verdicts[v]);
    const title = [when(slot, { ...day, ...clock }), ...present.map((v) => `${label(v)}: ${count(slot.verdicts[v])}`)].join('\n');
    const onclick = () => pick(new Date(slot.start), new Date(slot.start + stats.step_ns / 1e6));
    return h('.bar', { title, onclick }, present.map((v) => h('', { 'data-tone': v, style: { height: `${(100 * slot.verdicts[v]) / top}%` } })));
  });
  const description = verdicts.map((v) => `${count(stats.verdicts[v])} ${v}`).join(', ');
  return [frame(description, all, [top, top / 2, 0].map(compact), bars), legend(verdicts.map((v) => [v, label(v)]))];
}

// latencyChart has a logarithmic scale: a rule takes microseconds, and the reviewer takes seconds.
export function latencyChart(stats) {
  const all = slots(stats);
  const series = [['p95_ns', 'none', '95th percentile'], ['p50_ns', 'accent', 'Median']];
  const exponent = (slot, name) => Math.log10(Math.max(slot.latency[name], 1e3));
  const used = all.filter((slot) => slot.latency);
  const low = used.length ? Math.floor(Math.min(...used.map((slot) => exponent(slot, 'p50_ns')))) : 4;
  const span = 2 * Math.ceil(Math.max(2, ...used.map((slot) => exponent(slot, 'p95_ns') - low)) / 2);
  const line = ([name, tone]) => svg('path', {
    'data-tone': tone,
    d: all.map((slot, i) => {
      if (!slot.latency) return '';
      const point = `${i + 0.5} ${100 - (100 * (exponent(slot, name) - low)) / span}`;
      return all[i - 1]?.latency ? `L${point}` : `M${point}h0.01`;
    }).join(''),
  });
  const plot = svg('svg', { viewBox: `0 0 ${all.length} 100`, preserveAspectRatio: 'none' }, series.map(line));
  const scale = [low + span, low + span / 2, low].map((e) => duration(10 ** e));
  return [frame(`Median ${duration(stats.latency.p50_ns)}`, all, scale, plot), legend(series.map((s) => s.slice(1)).reverse())];
}

export function stageChart(stats) {
  const shares = Object.entries(stats.stages).sort((a, b) => b[1] - a[1]);
  if (shares.length > 6) shares.push(['others', shares.splice(5).reduce((sum, [, n]) => sum + n, 0)]);
  if (shares.length === 0) return h('p.muted', 'Nothing was decided in this period.');
  return h('.shares', shares.map(([stage, n]) => h('', { title: count(n) },
    h('span', label(stage)),
    h('.track', h('', { style: { width: `${(100 * n) / stats.total}%` } })),
    h('b', percent(n, stats.total)))));
}
