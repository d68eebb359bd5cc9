// The parts that show a call, what stands in its way, and what became of it.
import { amended } from './address.js';
import { h } from './dom.js';
import { args, inWords, oneLine, sentence } from './format.js';
import { badge } from './ui.js';

export const callLine = (d) =>
  h('span.call', d.tool && h('b', d.tool), d.tool_ran && h('i', 'result'), h('code', oneLine(d)));

// callBlock shows all of a call, since a person may approve it on that.
export const callBlock = (d) => h('.call-block',
  d.tool && h('b', d.tool),
  args(d).map(([name, text]) => h('', name && h('small', name), h('pre', text))),
  !d.action && h('small', 'No arguments were recorded.'));

export const evidence = (text, tone) => h('pre.evidence', { 'data-tone': tone }, text);
export const decisionAddress = (id) => amended({ decision: id });
export const isEvent = (d) => d.stage === 'event';
export const runs = (d) => ['allow', 'warn'].includes(d.verdict) || Boolean(d.observed);
export const answerIn = (d) => d.steps?.findLast((f) => f.stage === 'approver');

const answers = {
  'approver.approved': ['accent', 'Approved'],
  'approver.denied': ['block', 'Denied'],
  'approver.no-answer': ['review', 'No answer'],
  'approver.pending': ['review', 'Asked'],
};

// outcome is a decision's badge. It tells a person's answer from a plain verdict.
export function outcome(d) {
  const answer = answerIn(d);
  const overtaken = answer?.verdict === 'allow' && !runs(d);
  if (isEvent(d)) return badge('none', 'Event');
  if (d.observed) return badge('warn', 'Observed');
  if (answers[answer?.rule] && !overtaken) return badge(...answers[answer.rule]);
  return d.stage === 'grant' && runs(d) ? badge('accent', 'Granted') : badge(d.verdict);
}

// why is a decision's reason with any answer, and empty for a plain Allow.
export function why(d) {
  const answer = answerIn(d);
  if (answer?.verdict === 'allow' && !runs(d)) return `Approved, but then stopped. ${sentence(d.reason)}`;
  if (answer?.rule === 'approver.pending') return sentence(d.reason);
  if (answer && answer.verdict !== 'allow') return `${sentence(answer.reason)} ${sentence(d.reason)}`;
  const lifted = d.steps?.find((f) => f.lifted);
  if (lifted && runs(d)) return `${sentence(d.reason)} ${sentence(lifted.reason)}`;
  return d.verdict === 'allow' ? '' : sentence(d.reason);
}

// evidenceOf shows a finding's evidence, unless that only repeats a whole argument.
export function evidenceOf(f, d) {
  if (!f.evidence || f.stage !== 'provenance' && args(d).some(([, text]) => text === f.evidence)) return false;
  return f.stage === 'classifier' ? h('p.muted', inWords(f.evidence)) : evidence(f.evidence, f.verdict);
}
