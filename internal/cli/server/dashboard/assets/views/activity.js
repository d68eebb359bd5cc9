import { amended, go, here } from '../address.js';
import { get, latest } from '../api.js';
import { callLine, isEvent, outcome, why } from '../call.js';
import { latencyChart, stageChart, verdictChart } from '../charts.js';
import { debounce, fill, h, show } from '../dom.js';
import { feed } from '../feed.js';
import { count, duration, fullTime, label, percent, shortTime, stages, verdicts } from '../format.js';
import { card, empty, heading, searchBox, segments, snippet } from '../ui.js';

const periods = [['1h', 'Hour', 1], ['24h', 'Day', 24], ['7d', 'Week', 7 * 24], ['30d', 'Month', 30 * 24], ['all', 'All']];
const narrowing = ['search', 'verdict', 'stage', 'agent', 'workspace', 'rule', 'since', 'until'];
const namesEvery = 5000;

const period = () => periods.find(([name]) => name === here().query.period) ?? periods[1];
const chosen = () => Object.fromEntries(Object.entries(here().query).filter(([name]) => narrowing.includes(name)));
const cleared = Object.fromEntries(narrowing.map((name) => [name, '']));

function filter() {
  const [, , hours] = period();
  return { ...(hours && { since: new Date(Date.now() - hours * 3600e3).toISOString() }), ...chosen() };
}

const row = (d) => h('button.row.decision', { onclick: () => go({ decision: d.id }) },
  h('time', { title: fullTime(d.time) }, shortTime(d.time)),
  outcome(d),
  h('span.what', isEvent(d) ? h('span', why(d)) : [callLine(d), why(d) && h('small', why(d))]),
  h('span.name', d.agent),
  h('span.muted', label(d.stage)),
  h('span.number', !isEvent(d) && duration(d.duration_ns)));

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
    h('.charts', card('Verdicts', verdictChart(stats, (since, until) => go({ since: since.toISOString(), until: until.toISOString() }))), card('Decided by', stageChart(stats)), card('Time to decide', latencyChart(stats))),
  ];
}

const nothingYet = () => empty('activity', 'No decisions yet', 'Connect an agent, or ask for one from a terminal. It shows here at once.',
  snippet("sentinel check 'git push --force origin main'"),
  h('.tools', h('a.button.primary', { href: '#/connect' }, 'Connect an agent'), h('a.button', { href: '#/try' }, 'Try an action')));

const nothingMatches = () => empty('search', 'Nothing matches', 'Try fewer words, fewer filters or a longer period.',
  h('.tools', h('a.button', { href: amended({ ...cleared, period: 'all' }) }, 'Show everything')));

// choice returns a list that sets one part of the query, and the function that gives it its options.
function choice(name, title, all) {
  const select = h('select', { 'aria-label': title, onchange: () => go({ [name]: select.value }) });
  return [select, (options) => {
    const value = here().query[name] ?? '';
    const known = [['', all], ...options];
    show(select, known.some(([v]) => v === value) ? known : [...known, [value, value]], (list) => list.map(([v, text]) => h('option', { value: v }, text)));
    select.value = value;
  }];
}

export default function activity(page) {
  const [figures, list, span, periodChoice] = [h('.stack'), h('.rows'), h('.chips'), h('')];
  // Typing makes one step in the history, however many letters it takes.
  const [searchField, search] = searchBox('Search the log', debounce(() =>
    page.isConnected && location[here().query.search ? 'replace' : 'assign'](amended({ search: search.value.trim() }))));
  const choices = [
    [...choice('verdict', 'Verdict', 'All verdicts'), () => [['review,block,halt', 'Stopped'], ...verdicts.map((v) => [v, label(v)])]],
    [...choice('stage', 'Stage', 'All stages'), () => stages.map((s) => [s, label(s)])],
    ...[['agent', 'Agent'], ['workspace', 'Project'], ['rule', 'Rule']].map(([name, title]) =>
      [...choice(name, title, `All ${title.toLowerCase()}s`), () => (names[`${name}s`] ?? []).map((value) => [value, value])]),
  ];
  const following = h('input', { type: 'checkbox', checked: true });
  let names = {};
  let logIsEmpty;
  let asked;
  const log = feed({ list, row, filter, whenEmpty: () => (logIsEmpty ? nothingYet() : nothingMatches()) });
  const loadFigures = latest(() => get('/stats', { period: period()[0] }), (stats) => show(figures, stats, summary));
  const drawChoices = () => choices.forEach(([, offer, options]) => offer(options()));
  const loadNames = latest(() => get('/summary'), (reply) => { names = reply; drawChoices(); });

  // drawQuery makes the controls show the address, and reports whether that narrows the log in a new way.
  function drawQuery() {
    const { search: words = '', since, until } = here().query;
    const [before, now] = [asked, JSON.stringify([period(), chosen()])];
    if (before === now) return false;
    asked = now;
    if (search.value.trim() !== words) search.value = words;
    drawChoices();
    if (periodChoice.querySelector('[aria-pressed=true]')?.textContent !== period()[1]) {
      fill(periodChoice, segments('Period', periods, period()[0], (name) => go({ period: name, since: '', until: '' })));
    }
    fill(span, (since || until) && h('button.chip', { title: 'Show the whole period', onclick: () => go({ since: '', until: '' }) },
      since && `from ${shortTime(since)} `, until && `to ${shortTime(until)} `, '×'));
    return true;
  }

  fill(page,
    heading('Activity', 'Every decision, from every agent that shares this store.', periodChoice),
    figures,
    h('section.card.flush',
      h('.toolbar.filters', searchField, choices.map(([select]) => select), span, h('label.check', following, 'Follow')),
      h('.row.decision.titles', { 'aria-hidden': 'true' }, ['Time', 'Outcome', 'Call', 'Agent', 'Stage'].map((t) => h('span', t)), h('span.number', 'Took')),
      list, log.foot));
  drawQuery();
  page.addEventListener('query', () => drawQuery() && Promise.all([log.reload(), loadFigures()]));

  let counted;
  let named = { at: 0 };
  return async ({ last_id: lastID }) => {
    logIsEmpty = figures.hidden = lastID === 0;
    const state = `${lastID} ${new Date().getMinutes()}`; // the charts move on, even in a quiet minute
    const needsNames = lastID !== named.lastID && Date.now() - named.at > namesEvery;
    if (needsNames) named = { lastID, at: Date.now() };
    await Promise.all([following.checked && log.follow(lastID), state !== counted && loadFigures(), needsNames && loadNames()]);
    counted = state;
  };
}
