import { get } from '../api.js';
import { fill, h, show } from '../dom.js';
import { duration, label, plural, sentence, shortTime } from '../format.js';
import { badge, card, empty, heading, notice, sessionLink, snippet } from '../ui.js';

const askEvery = 10_000;

const problem = (p) => h('.row.problem', badge('warn', label(p.severity)), h('span', p.title || p.id),
  h('span.muted', p.session ? sessionLink(p.session, 'One session') : p.dataset ? 'One dataset' : 'Any session'), h('code.muted', p.title && p.id));

const state = (halting) => [
  halting ? notice('block', `Calls that are not read-only are halted now. ${sentence(halting)}`) : notice('allow', 'Preflight halts no call now, apart from any session or dataset that a problem names.'),
  h('p.muted', 'This holds for this server’s REST and MCP callers. A hook, a proxy or a program is halted only if it has the same preflight variables.'),
];

function source({ source: name, up, checked, latency_ns: latency, error, problems = [] }) {
  const health = !up ? badge('halt', 'Unreachable') : problems.length ? badge('warn', plural(problems.length, 'problem')) : badge('allow', 'Healthy');
  return h('section.card.stack',
    h('.line', h('h2', label(name)), health, checked && h('time.muted', `Asked at ${shortTime(checked)}, took ${duration(latency)}`)),
    error && notice('block', sentence(error)),
    problems.length > 0 && h('.rows.boxed', problems.map(problem)));
}

export default function preflight(page) {
  const list = h('.stack');
  fill(page, heading('Preflight', 'Your monitoring can halt agents: while it reports a grave problem, or can’t be reached.'), list);
  let asked = 0;
  async function load() {
    const { sources, halting } = await get('/preflight');
    show(list, [sources, halting], () => (sources.length ? [state(halting), sources.map(source)] : card('',
      empty('preflight', 'No source is set up for this server', ['Name an Alertmanager, or a Dynatrace environment with ', h('code', 'SENTINEL_DYNATRACE_URL'), ', and start again.'],
        snippet('SENTINEL_ALERTMANAGER_URL=http://localhost:9093 sentinel serve')))));
  }
  return () => {
    if (Date.now() - asked < askEvery) return;
    asked = Date.now();
    return load();
  };
}
