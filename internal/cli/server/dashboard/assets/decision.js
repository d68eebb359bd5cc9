// One decision: its call, its reason and its path through the stages.
import { address, go, here } from './address.js';
import { allowThis, isStop } from './allow.js';
import { get } from './api.js';
import { callBlock, evidenceOf, isEvent, outcome, why } from './call.js';
import { fill, h } from './dom.js';
import { duration, fullTime, label, sentence, stages } from './format.js';
import { badge, facts, iconButton, modal, notice, section, sessionLink } from './ui.js';

const narrowed = (name, value) => value && h('a', { href: address('#/activity', { period: 'all', [name]: value }), title: 'Show its activity' }, value);

// path lists each stage's finding, and the stages of the cascade that gave none.
function path(d) {
  const steps = [...(d.steps?.length ? d.steps : [d])];
  const reached = !d.tool_ran && !steps.every((f) => ['session', 'pause', 'reader'].includes(f.stage));
  for (const stage of reached ? ['rules', 'classifier', 'reviewer'] : []) {
    if (steps.some((f) => f.stage === stage)) continue;
    const later = steps.findIndex((f) => stages.indexOf(f.stage) > stages.indexOf(stage));
    steps.splice(later < 0 ? steps.length : later, 0, { stage, reason: stage === 'rules' ? 'no rule decided' : 'not asked' });
  }
  return h('ol.path', steps.map((f) => h('li', { 'data-tone': f.verdict ?? 'none' },
    h('.line', h('b', label(f.stage)), f.verdict ? badge(f.verdict) : h('small', f.reason), f.rule && h('code', f.rule),
      f.confidence > 0 && h('small', `${Math.round(f.confidence * 100)}% sure`), f.lifted && h('small', 'set aside')),
    f.verdict && [h('p', sentence(f.reason)), evidenceOf(f, d)])));
}

export const decisionDetail = (d, wayOn) => h('.detail',
  h('', h('p.reason', why(d) || sentence(d.reason)), d.hint && h('p.muted', d.hint)),
  d.observed && notice('warn', 'Observe mode let this call run.'),
  !isEvent(d) && [section(d.tool_ran ? 'The call whose result was inspected' : 'Call', callBlock(d)), section('Path', path(d))],
  wayOn,
  section('Context', facts([
    ['Task', d.task], ['Agent', narrowed('agent', d.agent)], ['Session', d.session && sessionLink(d.session)],
    ['Project', narrowed('workspace', d.workspace)], ['Rule', narrowed('rule', d.rule)], ...Object.entries(d.attributes ?? {}),
    ['Time', fullTime(d.time)], ['Took', !isEvent(d) && duration(d.duration_ns)],
    ['Trace id', d.trace_id ? h('code', d.trace_id) : !isEvent(d) && h('span.muted', 'None: the call was not traced')],
  ])));

let drawer;

// followDecision shows the decision that the address names, or closes the one that it no longer does.
export async function followDecision() {
  const id = here().query.decision;
  if (drawer?.open && drawer.dataset.decision === id) return;
  drawer?.close('followed');
  if (!id) return;
  const [title, verdict, body] = [`Decision ${id}`, h('span'), h('')];
  const dialog = modal('drawer', title, h('', h('header', verdict, h('h2', title), iconButton('close', 'Close', () => dialog.close())), body));
  dialog.dataset.decision = id;
  dialog.addEventListener('close', () => dialog.returnValue !== 'followed' && here().query.decision === id && go({ decision: '' }));
  drawer = dialog;
  try {
    const d = await get(`/decisions/${encodeURIComponent(id)}`);
    fill(verdict, outcome(d));
    fill(body, decisionDetail(d, isStop(d) && allowThis(d)));
  } catch (error) {
    fill(body, notice('block', error.status === 404 ? 'The log has no such decision. It may have been pruned or erased.' : sentence(error.message)));
  }
}
