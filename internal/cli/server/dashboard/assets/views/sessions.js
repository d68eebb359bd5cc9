import { go, sessionAddress } from '../address.js';
import { get, latest, post } from '../api.js';
import { callLine, decisionAddress, evidence, isEvent, outcome, runs, why } from '../call.js';
import { debounce, fill, h, show, sync } from '../dom.js';
import { count, fullTime, sentence, shortTime } from '../format.js';
import { badge, button, card, confirmed, empty, facts, heading, searchBox, segments, toast } from '../ui.js';

const pageSize = 50;
const mostRows = 1000;
const mostEvents = 10_000;

const state = (session) => (session.flag ? badge('halt', 'Compromised') : badge('allow', 'Clean'));

const row = (s) => h('a.row.session', { href: sessionAddress(s.id) },
  state(s),
  h('span.what', h('span', s.task || 'No task was given'), h('small', s.id)),
  h('span.name', s.agent),
  h('span.number', count(s.decisions)),
  h('span.number', count(s.stopped)),
  h('time.number', { title: fullTime(s.active) }, shortTime(s.active)));

function sessionList(page) {
  let compromised = false;
  let limit = pageSize;
  const list = h('.rows');
  const foot = h('.feed-foot');
  const [searchField, search] = searchBox('Search tasks, agents and ids', debounce(() => load()));
  const load = latest(() => get('/sessions', { compromised, limit, search: search.value.trim() }), ({ sessions }) => {
    sync(list, sessions, (s) => JSON.stringify(s), row);
    show(foot, [sessions.length === 0, sessions.length === limit && limit < mostRows, compromised || search.value !== ''], ([none, more, filtered]) => [
      none && filtered && empty('search', 'Nothing matches', 'Try fewer words, or all sessions.'),
      none && !filtered && empty('sessions', 'No sessions yet', 'Hooks, the proxy, POST /sessions and programs that use the library with this store all show here.',
        h('a.button.primary', { href: '#/connect' }, 'Connect an agent')),
      more && button('plain', 'Show more', () => { limit += pageSize; return load(); }),
    ]);
  });
  fill(page,
    heading('Sessions', 'One for each conversation. A compromised one is stopped until you reset it.'),
    h('section.card.flush',
      h('.toolbar', searchField, segments('State', [[false, 'All'], [true, 'Compromised']], false, (only) => { compromised = only; load(); })),
      h('.row.session.titles', { 'aria-hidden': 'true' }, ['State', 'Task', 'Agent'].map((t) => h('span', t)),
        ['Decisions', 'Stopped', 'Last active'].map((t) => h('span.number', t))),
      list, foot));
  return load;
}

// origin finds the call whose result a provenance finding names. The log holds no results, so it goes by the
// tool and the call's number, and gives nothing where that could be wrong.
function origin(finding, earlier, isWhole) {
  const [, tool, number] = finding.reason.match(/the result of (\S+) \(call (\d+)\)/) ?? [];
  const calls = earlier.filter((d) => d.tool && !d.tool_ran && runs(d));
  const ofTool = calls.filter((d) => d.tool === tool);
  if (!isWhole) return undefined;
  return ofTool.length === 1 ? ofTool[0] : ofTool.find((d) => d === calls[number - 1]);
}

function event(d, earlier, isWhole) {
  const traced = (d.steps ?? []).filter((f) => ['scanner', 'provenance'].includes(f.stage));
  return h('li', { 'data-tone': d.verdict },
    h('button.event', { onclick: () => go({ decision: d.id }) },
      h('span.line', outcome(d), isEvent(d) ? h('span.what', h('span', why(d))) : callLine(d), h('time.muted', { title: fullTime(d.time) }, shortTime(d.time))),
      !isEvent(d) && why(d) && h('span.muted', why(d))),
    traced.map((f) => {
      const source = f.stage === 'provenance' && origin(f, earlier(), isWhole);
      return [f.evidence && evidence(f.evidence, f.verdict), source && h('a.origin', { href: decisionAddress(source.id) }, h('span', 'Came from'), callLine(source))];
    }));
}

async function oneSession(page, id) {
  const path = `/sessions/${encodeURIComponent(id)}`;
  const [alarm, about, timeline, foot] = [h(''), h(''), h('ol.path'), h('.feed-foot')];
  let limit = 4 * pageSize;
  const loadTimeline = latest(() => get(`${path}/timeline`, { limit }), ({ timeline: all }) => {
    const isWhole = all.length < limit;
    sync(timeline, all.toReversed(), (d) => `${d.id} ${isWhole}`, (d) => event(d, () => all.filter((e) => e.id < d.id), isWhole));
    show(foot, [all.length === 0, !isWhole && limit < mostEvents], ([none, more]) => [
      none && h('p.muted', 'No call has been made yet.'),
      more && button('plain', 'Look further back', () => { limit = Math.min(2 * limit, mostEvents); return loadTimeline(); }),
    ]);
  });

  async function reset() {
    if (!await confirmed('Reset this session?', 'Its agent may make calls again. If the model has read the passage, it may still act on it.', 'Reset')) return;
    await post(`${path}/reset`);
    toast('The session is reset');
    await load();
  }
  const load = latest(() => get(path), (s) => {
    show(alarm, s.flag ?? null, (flag) => flag && h('section.card.alarm.stack', { 'data-tone': 'halt' },
      h('.line', h('h2', 'This session is compromised'), button('danger', 'Reset session', reset)),
      h('p', sentence(flag.reason)),
      flag.evidence && evidence(flag.evidence, 'halt')));
    show(about, s, () => card('', facts([
      ['State', state(s)], ['Task', s.task], ['Agent', s.agent], ...Object.entries(s.attributes ?? {}),
      ['Started', fullTime(s.started)], ['Flagged', s.flag && fullTime(s.flag.time)],
      ['Decisions', `${count(s.decisions)}, of which ${count(s.stopped)} stopped something`],
    ])));
  });
  await load();
  const { agent, attributes: { tenant } = {} } = await get(path);
  const pause = (text, scope) => button('plain', text, async () => toast((await post('/pause', scope)).message));
  fill(page, heading('Session', h('code', id), agent && pause('Pause this agent', { agent }), tenant && pause('Pause this tenant', { tenant }), h('a.button', { href: '#/sessions' }, 'All sessions')),
    alarm, about, card('Timeline, newest first', timeline, foot));
  let seen;
  return async ({ last_id: lastID }) => {
    await Promise.all([load(), lastID !== seen && loadTimeline()]);
    seen = lastID;
  };
}

export default (page, id) => (id ? oneSession(page, id) : sessionList(page));
