// One decision: its call, its reason and its path through the stages.
import { h } from './dom.js';
import { args, duration, fullTime, label, oneLine, sentence, stages } from './format.js';
import { badge, facts, iconButton, modal, notice, sessionLink } from './ui.js';

const section = (title, ...content) => h('section', h('h3', title), content);

export const callLine = (d) =>
  h('span.call', d.tool && h('b', d.tool), d.tool_ran && h('i', 'result'), h('code', oneLine(d)));

// callBlock shows all of a call, since a person may approve it on that.
export const callBlock = (d) => h('.call-block',
  d.tool && h('b', d.tool),
  args(d).map(([name, text]) => h('', name && h('small', name), h('pre', text))),
  !d.action && h('small', 'No arguments were recorded.'));

export const evidence = (text, tone) => h('pre.evidence', { 'data-tone': tone }, text);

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
      f.confidence > 0 && h('small', `${Math.round(f.confidence * 100)}% sure`)),
    f.verdict && h('p', sentence(f.reason)))));
}

export const decisionDetail = (d) => h('.detail',
  h('', h('p.reason', sentence(d.reason)), d.hint && h('p.muted', d.hint)),
  d.observed && notice('warn', 'Observe mode let this call run.'),
  section(d.tool_ran ? 'The call whose result was inspected' : 'Call', callBlock(d)),
  d.evidence && section('Evidence', evidence(d.evidence, d.verdict)),
  section('Path', path(d)),
  section('Context', facts([
    ['Task', d.task], ['Agent', d.agent], ['Session', d.session && sessionLink(d.session)],
    ['Workspace', d.workspace && h('code', d.workspace)], ['Time', fullTime(d.time)], ['Took', duration(d.duration_ns)],
    ['Trace id', d.trace_id ? h('code', d.trace_id) : h('span.muted', 'None: the call was not traced')],
  ])));

export function openDecision(d) {
  const title = `Decision ${d.id}`;
  const dialog = modal('drawer', title, h('',
    h('header', badge(d.verdict), h('h2', title), iconButton('close', 'Close', () => dialog.close())),
    decisionDetail(d)));
}
