import { address } from '../address.js';
import { subject } from '../allow.js';
import { api, get, latest } from '../api.js';
import { decisionAddress } from '../call.js';
import { fill, h, show } from '../dom.js';
import { count, fullTime, label, plural, shortTime } from '../format.js';
import { badge, button, confirmed, empty, heading, sessionLink, toast } from '../ui.js';

const mostRules = 20;

const noisy = (g) => h('.row.noisy',
  badge(g.verdict),
  h('span.what', h('a', { href: address('#/activity', { period: 'all', rule: g.rule, workspace: g.project }) }, h('code', g.rule)), h('small', g.project)),
  h('span.muted', [plural(g.stops, 'stop'), g.approved && `${count(g.approved)} approved`, g.denied && `${count(g.denied)} denied`].filter(Boolean).join(', ')),
  h('a.button', { href: decisionAddress(g.latest) }, 'Latest stop'));

export default function grants(page) {
  const [inForce, noisiest, period] = [h('.rows'), h('.rows'), h('span.muted')];
  async function revoke(grant) {
    if (!await confirmed('Revoke this grant?', 'What it allows is stopped again from the next call.', 'Revoke')) return;
    await api('DELETE', `/grants/${encodeURIComponent(grant.id)}`);
    toast('Revoked');
    await load();
  }
  const row = (g) => h('.row.grant',
    badge('accent', label(g.scope)), subject(g),
    h('span.what', g.session ? sessionLink(g.session) : h('span.muted', g.scope === 'always' ? 'Everywhere' : g.workspace),
      h('small', { title: fullTime(g.time) }, `Since ${shortTime(g.time)}`)),
    button('plain', 'Revoke', () => revoke(g)));
  const load = latest(() => get('/grants'), (reply) => show(inForce, reply.grants, (all) => (all.length ? all.toReversed().map(row)
    : empty('grants', 'Nothing is allowed yet', 'To get past a false alarm, open the stopped decision and choose “Allow this”.'))));
  const loadStops = latest(() => get('/summary'), ({ calls, stops, groups }) => {
    fill(period, `${plural(stops, 'stop')} in the last ${plural(calls, 'call')}`);
    show(noisiest, groups.slice(0, mostRules), (top) => top.map(noisy));
  });
  fill(page,
    heading('Grants', 'What a person has allowed, for every agent that shares this store.'),
    h('section.card.flush', inForce),
    h('section.card.flush', h('.toolbar', h('h2', 'Rules that interrupt most'), period), noisiest));
  let counted;
  return async ({ last_id: lastID }) => {
    await Promise.all([load(), lastID !== counted && loadStops()]);
    counted = lastID;
  };
}
