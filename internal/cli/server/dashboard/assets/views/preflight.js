import { get } from '../api.js';
import { fill, h, show } from '../dom.js';
import { duration, label, plural, sentence, shortTime } from '../format.js';
import { badge, card, empty, heading, notice, sessionLink, snippet } from '../ui.js';

const askEvery = 10_000;

const problem = (p) => h('.row.problem', badge('warn', label(p.severity)), h('span', p.title || p.id),
  h('span.muted', p.session ? sessionLink(p.session, 'One session') : p.dataset ? 'One dataset' : 'Every call'), h('code.muted', p.title && p.id));

function source({ source: name, up, checked, latency_ns: latency, error, problems = [] }) {
  const state = !up ? badge('halt', 'Unreachable') : problems.length ? badge('warn', plural(problems.length, 'problem')) : badge('allow', 'Healthy');
  return h('section.card.stack',
    h('.line', h('h2', label(name)), state, checked && h('time.muted', `Asked at ${shortTime(checked)}, took ${duration(latency)}`)),
    error && notice('block', `${sentence(error)} Calls that are not read-only are halted until it answers.`),
    problems.length > 0 && h('.rows.boxed', problems.map(problem)));
}

export default function preflight(page) {
  const list = h('.stack');
  fill(page, heading('Preflight', 'Your monitoring can halt agents: while it reports a grave problem, or can’t be reached.'), list);
  let asked = 0;
  async function load() {
    const { sources } = await get('/preflight');
    show(list, sources, () => (sources.length ? sources.map(source) : card('',
      empty('preflight', 'No source is set up', ['Name an Alertmanager, or a Dynatrace environment with ', h('code', 'SENTINEL_DYNATRACE_URL'), ', and start again.'],
        snippet('SENTINEL_ALERTMANAGER_URL=http://localhost:9093 sentinel serve')))));
  }
  return () => {
    if (Date.now() - asked < askEvery) return;
    asked = Date.now();
    load(); // not awaited: a slow source must not hold up the rest of the page
  };
}
