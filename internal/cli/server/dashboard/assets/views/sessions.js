import { get, latest, post } from '../api.js';
import { callLine, evidence, openDecision } from '../decision.js';
import { debounce, fill, h, show, sync } from '../dom.js';
import { feed } from '../feed.js';
import { count, fullTime, sentence, shortTime } from '../format.js';
import { badge, button, card, confirmed, empty, facts, heading, searchBox, segments, toast } from '../ui.js';

const pageSize = 50;
const mostRows = 1000;

const state = (session) => (session.flag ? badge('halt', 'Compromised') : badge('allow', 'Clean'));

const row = (s) => h('a.row.session', { href: `#/sessions/${encodeURIComponent(s.id)}` },
  state(s),
  h('span.what', h('span', s.task || 'No task was given'), h('small', s.id)),
  h('span.muted', s.agent),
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

const event = (d) => h('li', { 'data-tone': d.verdict },
  h('button.event', { onclick: () => openDecision(d) },
    h('span.line', badge(d.verdict), callLine(d), h('time.muted', { title: fullTime(d.time) }, shortTime(d.time))),
    d.verdict !== 'allow' && h('span.muted', sentence(d.reason))),
  d.evidence && ['scanner', 'provenance'].includes(d.stage) && evidence(d.evidence, d.verdict));

async function oneSession(page, id) {
  const path = `/sessions/${encodeURIComponent(id)}`;
  const [alarm, about, timeline] = [h(''), h(''), h('ol.path')];
  const log = feed({ list: timeline, row: event, filter: () => ({ session: id }), whenEmpty: () => h('p.muted', 'No call has been made yet.') });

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
      ['State', state(s)], ['Task', s.task], ['Agent', s.agent], ['Started', fullTime(s.started)], ['Flagged', s.flag && fullTime(s.flag.time)],
      ['Decisions', `${count(s.decisions)}, of which ${count(s.stopped)} stopped something`],
    ])));
  });
  await load();
  fill(page, heading('Session', h('code', id), h('a.button', { href: '#/sessions' }, 'All sessions')),
    alarm, about, card('Timeline, newest first', timeline, log.foot));
  return (overview) => Promise.all([load(), log.follow(overview.last_id)]);
}

export default (page, id) => (id ? oneSession(page, id) : sessionList(page));
