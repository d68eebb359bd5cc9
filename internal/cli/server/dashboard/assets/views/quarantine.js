import { api, get, latest, post } from '../api.js';
import { fill, h, show } from '../dom.js';
import { bytes, count, fullTime, label, sentence } from '../format.js';
import { badge, button, card, confirmed, empty, facts, heading, sessionLink, toast } from '../ui.js';

const lines = ({ rows, lines: first }) => `${rows === 1 ? 'Line' : 'Lines'} ${first.join(', ')}${rows > first.length ? ` and ${count(rows - first.length)} more` : ''}`;
const finding = (f) => h('.row.finding', badge('warn', label(f.kind)), h('', h('p', f.message), f.lines && h('small.muted', lines(f))));

async function offerReset(id) {
  const path = `/sessions/${encodeURIComponent(id)}`;
  const { flag } = await get(path).catch(() => ({})); // it may have been erased
  if (!flag || !await confirmed('Reset its session too?',
    `The dataset is released, but session ${id} stays halted until it is reset. ${sentence(flag.reason)}`, 'Reset session', 'Leave it halted')) return;
  await post(`${path}/reset`);
  toast('The session is reset');
}

export default function quarantine(page) {
  const list = h('.stack');
  async function release({ checksum, path, session }) {
    if (!await confirmed('Release this dataset?', `Agents may then read and train on ${path} again.`, 'Release')) return;
    await api('DELETE', `/quarantine/${encodeURIComponent(checksum)}`);
    toast('Released');
    await load();
    if (session) await offerReset(session);
  }
  const held = (item) => h('article.card.stack',
    h('.line', h('h2', h('code', item.path)), button('plain', 'Release', () => release(item))),
    h('p', sentence(item.reason)),
    item.findings && h('.rows.boxed', item.findings.map(finding)),
    facts([['Since', fullTime(item.time)], ['Size', bytes(item.size)], ['SHA-256', h('code', item.checksum)], ['Session', item.session && sessionLink(item.session)]]));
  const load = latest(() => get('/quarantine'), (reply) => show(list, reply.quarantine, (items) => (items.length ? items.map(held) : card('',
    empty('quarantine', 'Nothing is in quarantine', ['A dataset comes here when a tool with ', h('code', 'ReadsDataset'), ' finds it poisoned. To check a file by hand, run ', h('code', 'sentinel dataset check'), '.'])))));
  fill(page, heading('Quarantine', 'Poisoned datasets. No call may name one, or a copy of it, until you release it.'), list);
  return load;
}
