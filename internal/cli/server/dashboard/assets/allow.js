// "Allow this": the scopes of "sentinel allow", each with what else it would let through.
import { get, post } from './api.js';
import { callLine } from './call.js';
import { fill, h } from './dom.js';
import { inWords, plural, sentence } from './format.js';
import { button, notice, section, segments } from './ui.js';

const scopes = {
  once: ['Once', () => 'This exact call may run one time, within a day.'],
  session: ['This session', () => 'It passes for the rest of this session.'],
  project: ['This project', (grant) => `It passes from now on, in ${grant.workspace}.`],
  always: ['Always', () => 'It passes from now on, for every agent and project.'],
};

export const isStop = (d) => d.stage !== 'grant' && (['review', 'block', 'halt'].includes(d.verdict) || Boolean(d.steps?.some((f) => f.key)));
export const subject = (grant) => h('span.what', h('code', inWords(grant.subject)), h('small', grant.rules.join(', ')));

const preview = ({ scope, grant, others, examples }) => [
  h('p', scopes[scope][1](grant)),
  h('.call-block', subject(grant)),
  scope !== 'once' && h('p.muted', others ? `It would also have let through ${plural(others, 'other recent stop')}:` : 'It would have let through no other recent stop.'),
  examples && h('.rows.boxed', examples.map((d) => h('.row.example', callLine(d), h('small.muted', d.workspace)))),
];

export function allowThis(d) {
  const body = h('.stack', h('p.muted', 'Looking at what else would pass…'));

  async function allow(scope) {
    const { grant, session_reset: reset } = await post('/grants', { decision: d.id, scope });
    const said = [grant && 'Allowed. The agent can make the call again.', reset && 'The session is reset.'].filter(Boolean).join(' ');
    fill(body, notice('allow', h('span', said || 'The session was reset already.'), grant && h('a', { href: '#/grants' }, 'See grants')));
  }

  function offer({ offers, session_compromised: compromised }) {
    const open = offers.filter((o) => !o.refusal);
    if (open.length === 0) return [h('p', sentence(offers[0].refusal)), d.verdict === 'block' && h('.tools', h('a.button', { href: '#/rules' }, 'Edit the rules'))];
    if (!open[0].grant) {
      return compromised
        ? [h('p', 'Only the compromised session stopped this call.'), h('.tools', button('danger', 'Reset session', () => allow('once')))]
        : h('p', 'Only the compromised session stopped this call, and that has been reset.');
    }
    const chosen = h('.stack');
    const choose = (o) => fill(chosen, preview(o),
      compromised && d.verdict === 'halt' && notice('warn', 'If this is what compromised the session, allowing it also resets the session.'),
      o.in_force && !compromised ? notice('allow', 'This is allowed already.') : h('.tools', button('primary', 'Allow this', () => allow(o.scope))));
    choose(open[0]);
    return [segments('Scope', open.map((o) => [o, scopes[o.scope][0]]), open[0], choose), chosen];
  }

  get(`/decisions/${d.id}/grants`).then(offer, (error) => notice('block', sentence(error.message))).then((content) => fill(body, content));
  return section('A false alarm?', h('.allow', body));
}
