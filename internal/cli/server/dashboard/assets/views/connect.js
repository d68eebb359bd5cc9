import { api, get, latest, post } from '../api.js';
import { fill, h } from '../dom.js';
import { sentence } from '../format.js';
import { badge, button, card, confirmed, field, form, heading, notice, segments, snippet } from '../ui.js';

const application = (s) => [
  s.install && card('Enforce, with a hook', h('.stack',
    h('p.muted', `${s.title} then asks Sentinel before each tool call, and shows it each result. `, s.advice),
    snippet(s.install),
    h('details', h('summary', 'Or edit the settings by hand'), snippet(s.hook, s.hook_file)))),
  card('Enforce, with the proxy', h('.stack',
    h('p.muted', `Register your MCP servers below, and give ${s.title} this one in their place. It judges each call, and asks under Approvals if ${s.title} can’t.`),
    snippet(s.proxy, s.mcp_file))),
  card('Advise, over MCP', h('.stack',
    h('p.muted', 'This gives the model a review_action tool. Nothing makes it ask: to enforce, use a hook or the proxy.'),
    snippet(s.mcp, s.mcp_file))),
];

const ownAgent = (agentKey) => [
  card('Over REST', h('.stack',
    h('p.muted', 'Ask before each action. This is the agent key, which can’t approve or allow anything. The ', h('a', { href: '/docs' }, 'API reference'), ' adds sessions, results and approvals.'),
    snippet(`curl ${location.origin}/review \\\n  -H 'X-Sentinel-Key: ${agentKey}' \\\n  -d '{"action_text": "rm -rf /tmp/build", "user_task": "Clean up"}'`))),
  card('Over MCP', h('.stack', snippet(`${location.origin}/mcp`, 'Streamable HTTP'), snippet(`${location.origin}/sse`, 'SSE'))),
];

function registry() {
  const list = h('.rows.boxed');
  const name = h('input', { placeholder: 'wiki' });
  const endpoint = h('input', { placeholder: 'https://wiki.example/mcp', spellcheck: 'false' });
  async function remove(server) {
    if (!await confirmed(`Remove ${server.name}?`, 'The proxy no longer serves it from its next start.', 'Remove')) return;
    await api('DELETE', `/mcp/servers/${encodeURIComponent(server.name)}`);
    await load();
  }
  const row = (s) => h('.row.server',
    !s.health ? badge('none', 'Asking…') : s.health.status === 'online' ? badge('allow', 'Online') : badge('block', 'Offline'),
    h('', h('b', s.name), ' ', h('code', s.endpoint), h('p.muted', sentence(s.health?.detail) ?? s.description)),
    button('plain', 'Remove', () => remove(s)));
  let health;
  const ask = latest(() => get('/mcp/servers', { health }), ({ servers }) => fill(list, servers.map(row)));
  async function load() {
    health = false;
    await ask();
    health = true;
    ask(); // not awaited, as it starts each command
  }
  const add = button('plain', 'Add', async () => {
    await post('/mcp/servers', { name: name.value, endpoint: endpoint.value });
    name.value = endpoint.value = '';
    await load();
  });
  load();
  return card('MCP servers behind the proxy', form(add,
    h('p.muted', h('code', 'sentinel proxy'), ' guards any MCP server. Register yours here, and it can serve them together, in one session.'),
    list, h('.add-server', field('Name', name), field('URL or command', endpoint), add)));
}

export default async function connect(page) {
  const { setups, withheld, agent_key: agentKey } = await get('/setup');
  const steps = h('.columns', application(setups[0]));
  const choose = (setup) => fill(steps, setup ? application(setup) : ownAgent(agentKey));
  fill(page,
    heading('Connect', 'Copy the set-up for your application. Its decisions then show under Activity.'),
    segments('Application', [...setups.map((s) => [s, s.title]), [null, 'Your own agent']], setups[0], choose),
    withheld.length > 0 && notice('warn', `These set-ups leave out ${withheld.join(' and ')}, as a credential would show. Set that for the application too, or it won’t share this server’s.`),
    steps, registry());
}
