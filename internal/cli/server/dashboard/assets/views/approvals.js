import { get, post } from '../api.js';
import { callBlock, evidence } from '../decision.js';
import { fill, h, show, sync } from '../dom.js';
import { args, sentence, shortened } from '../format.js';
import { badge, button, card, empty, facts, heading, notice, sessionLink, toast } from '../ui.js';

// The list holds still after an answer, so that a double click can't land on the next call.
let stillUntil = 0;

function timeLeft(expires) {
  const seconds = Math.max(0, Math.round((Date.parse(expires) - Date.now()) / 1000));
  return `Refused in ${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`;
}

function waitingCall({ id, expires, decision: d }) {
  const answer = (approve) => async () => {
    stillUntil = Date.now() + 800;
    await post(`/approvals/${encodeURIComponent(id)}`, { approve, args_hash: d.args_hash });
    toast(approve ? 'Approved: the call goes on' : 'Denied: the call is refused');
    element.inert = true;
  };
  const reasons = (d.steps ?? [d]).filter((f) => f.verdict === 'review');
  const element = h('article.card.approval.stack',
    h('.line', badge('review'), h('b', d.agent || 'An agent'), h('span.muted', 'wants to make this call'),
      h('time.muted', { datetime: expires }, timeLeft(expires))),
    callBlock(d),
    shortened(d) && notice('warn', 'This call is too long to show whole. An approval also covers the part that you can’t see.'),
    reasons.map((f) => h('', h('p.reason', sentence(f.reason)), h('p.muted', f.hint),
      f.evidence && !args(d).some(([, text]) => text === f.evidence) && evidence(f.evidence, 'review'))),
    facts([['Task', d.task], ['Workspace', d.workspace && h('code', d.workspace)], ['Session', d.session && sessionLink(d.session)]]),
    h('.tools', button('primary', 'Approve once', answer(true)), button('plain', 'Deny', answer(false))));
  return element;
}

export default function approvals(page) {
  const list = h('.stack');
  const nothing = h('');
  fill(page, heading('Approvals', 'An answer counts once, and for exactly these arguments. A call that gets none is refused.'), list, nothing);
  let shown;
  return async (overview) => {
    if (String(overview.approvals) !== shown && Date.now() > stillUntil) {
      const { approvals: waiting } = await get('/approvals');
      shown = String(waiting.map((a) => a.id));
      sync(list, waiting, (a) => a.id, waitingCall);
      show(nothing, waiting.length === 0, (none) => none && card('', empty('approvals', 'No call is waiting', [
        'A call whose verdict is Review waits here if its agent uses ', h('code', 'POST /check'), ', ', h('code', 'sentinel proxy --approval-timeout'), ', or the library with ',
        h('code', 'WithApprover(db.Approver(timeout))'), '.'])));
    }
    for (const time of list.querySelectorAll('time')) fill(time, timeLeft(time.dateTime));
  };
}
