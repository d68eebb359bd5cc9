import { get, latest } from '../api.js';
import { latencyChart, stageChart, verdictChart } from '../charts.js';
import { callLine, openDecision } from '../decision.js';
import { debounce, fill, h, show } from '../dom.js';
import { feed } from '../feed.js';
import { capital, count, duration, fullTime, label, percent, shortTime, stages, verdicts } from '../format.js';
import { badge, card, empty, heading, searchBox, segments, snippet } from '../ui.js';

const periods = [['1h', 'Hour'], ['24h', 'Day'], ['7d', 'Week'], ['30d', 'Month']];
let period = '24h';

const row = (d) => h('button.row.decision', { onclick: () => openDecision(d) },
  h('time', { title: fullTime(d.time) }, shortTime(d.time)),
  badge(d.verdict),
  h('span.what', callLine(d), d.verdict !== 'allow' && h('small', capital(d.reason))),
  h('span.muted', d.agent),
  h('span.muted', label(d.stage)),
  h('span.number', duration(d.duration_ns)));

const tile = (name, value, note) => h('.card.tile', h('span', name), h('b', value), h('small', note));

function summary(stats) {
  const sum = (...names) => names.reduce((n, v) => n + (stats.verdicts[v] ?? 0), 0);
  const share = (name, ...names) => tile(name, count(sum(...names)), `${percent(sum(...names), stats.total)} of decisions`);
  return [
    h('.tiles',
      tile('Decisions', count(stats.total), `${percent(sum('allow', 'warn'), stats.total)} allowed`),
      share('Held for review', 'review'),
      share('Blocked or halted', 'block', 'halt'),
      tile('Median time', stats.total ? duration(stats.latency.p50_ns) : '–', stats.total ? `95% within ${duration(stats.latency.p95_ns)}` : 'to decide')),
    h('.charts', card('Verdicts', verdictChart(stats)), card('Decided by', stageChart(stats)), card('Time to decide', latencyChart(stats))),
  ];
}

const nothingYet = () => empty('activity', 'No decisions yet', 'Connect an agent, or ask for one from a terminal. It shows here at once.',
  snippet("sentinel check 'git push --force origin main'"),
  h('.tools', h('a.button.primary', { href: '#/connect' }, 'Connect an agent'), h('a.button', { href: '#/try' }, 'Try an action')));

export default function activity(page) {
  const figures = h('.stack');
  const list = h('.rows');
  const [searchField, search] = searchBox('Search actions, reasons, sessions and trace ids', debounce(() => log.reload()));
  const choice = (name, options) => h('select', { 'aria-label': name, onchange: () => log.reload() },
    options.map(([value, text]) => h('option', { value }, text)));
  const verdict = choice('Verdict', [['', 'All verdicts'], ['review,block,halt', 'Stopped'], ...verdicts.map((v) => [v, label(v)])]);
  const stage = choice('Stage', [['', 'All stages'], ...stages.map((s) => [s, label(s)])]);
  const following = h('input', { type: 'checkbox', checked: true });
  const log = feed({
    list,
    row,
    filter: () => ({ search: search.value.trim(), verdict: verdict.value, stage: stage.value }),
    whenEmpty: () => (search.value || verdict.value || stage.value ? empty('search', 'Nothing matches', 'Try fewer words, or all verdicts and stages.') : nothingYet()),
  });
  const loadFigures = latest(() => get('/stats', { period }), (stats) => show(figures, stats, summary));

  fill(page,
    heading('Activity', 'Every decision, from every agent that shares this store.',
      segments('Period', periods, period, (chosen) => { period = chosen; loadFigures(); })),
    figures,
    h('section.card.flush',
      h('.toolbar', searchField, verdict, stage, h('label.check', following, 'Follow')),
      h('.row.decision.titles', { 'aria-hidden': 'true' }, ['Time', 'Verdict', 'Call', 'Agent', 'Stage'].map((t) => h('span', t)), h('span.number', 'Took')),
      list, log.foot));

  let counted;
  return async ({ last_id: lastID }) => {
    figures.hidden = lastID === 0;
    const state = `${lastID} ${new Date().getMinutes()}`; // the charts move on, even in a quiet minute
    await Promise.all([following.checked && log.follow(lastID), state !== counted && loadFigures()]);
    counted = state;
  };
}
