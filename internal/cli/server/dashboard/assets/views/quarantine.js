import { api, get, latest } from '../api.js';
import { fill, h, show } from '../dom.js';
import { bytes, fullTime, sentence } from '../format.js';
import { button, card, confirmed, empty, facts, heading, sessionLink, toast } from '../ui.js';

export default function quarantine(page) {
  const list = h('.stack');
  async function release({ checksum, path }) {
    if (!await confirmed('Release this dataset?', `Agents may then read and train on ${path} again.`, 'Release')) return;
    await api('DELETE', `/quarantine/${encodeURIComponent(checksum)}`);
    toast('Released');
    await load();
  }
  const held = (item) => h('article.card.stack',
    h('.line', h('h2', h('code', item.path)), button('plain', 'Release', () => release(item))),
    h('p', sentence(item.reason)),
    facts([['Since', fullTime(item.time)], ['Size', bytes(item.size)], ['SHA-256', h('code', item.checksum)], ['Session', item.session && sessionLink(item.session)]]));
  const load = latest(() => get('/quarantine'), (reply) => show(list, reply.quarantine, (items) => (items.length ? items.map(held) : card('',
    empty('quarantine', 'Nothing is in quarantine', ['A dataset comes here when a tool with ', h('code', 'ReadsDataset'), ' finds it poisoned. To check a file by hand, run ', h('code', 'sentinel dataset check'), '.'])))));
  fill(page, heading('Quarantine', 'Poisoned datasets. No call may name one, or a copy of it, until you release it.'), list);
  return load;
}
