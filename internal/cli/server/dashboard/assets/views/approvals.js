import { get, post } from '../api.js';
import { answerIn, callBlock, decisionAddress, evidenceOf, runs } from '../call.js';
import { fill, h, show } from '../dom.js';
import { duration, sentence, shortened } from '../format.js';
import { badge, button, card, empty, facts, heading, notice, sessionLink } from '../ui.js';

function timeLeft(expires) {
  const seconds = Math.max(0, Math.round((Date.parse(expires) - Date.now()) / 1000));
  return `Open for ${seconds < 3600 ? `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}` : duration(seconds * 1e9)}`;
}

// fate says what became of a request. Only the call's own decision shows that it ran.
function fate({ approved, decision: d }) {
  const answer = d && answerIn(d);
  if (answer?.verdict === 'allow') return runs(d) ? ['allow', 'Approved: the call goes on.'] : ['block', `Approved, but the call did not run: ${d.reason}.`];
  if (answer?.verdict === 'block') return ['block', 'Denied: the call is refused.'];
  if (d) return runs(d) ? ['allow', `The call went on by itself: ${d.reason}.`] : ['warn', `The call was refused. ${answer?.reason ?? sentence(d.reason)}`];
  if (approved === undefined) return ['warn', 'This request is no longer open, and nobody approved it here.'];
  return ['none', `${approved ? 'Approved' : 'Denied'}, but no call has taken the answer yet. It holds for a day, if the agent makes the same call again.`];
}

// request returns the card of one request. It stays in its place once that has ended, so that no other slides under the pointer.
function request({ id, expires, decision: d }) {
  const path = `/approvals/${encodeURIComponent(id)}`;
  const [clock, result] = [h('time.muted', timeLeft(expires)), h('.fate', { 'aria-live': 'polite' })];
  const reason = h('input', { placeholder: 'Why not? The model is told.', 'aria-label': 'The reason for a denial', maxlength: 2000 });
  let answered; // from this card
  let settled; // the decision that ended the request
  let looked;

  function setOpen(open) {
    controls.disabled = !open;
    element.classList.toggle('ended', !open);
    fill(clock, open && timeLeft(expires));
    if (open) fill(result);
  }
  async function follow() {
    const state = await get(path);
    if (state.waiting || settled) return;
    const [tone, text] = fate(state);
    settled = state.decision;
    setOpen(false);
    fill(result, notice(tone, h('span', text), settled && h('a', { href: decisionAddress(settled.id) }, `Decision ${settled.id}`)));
  }
  const answer = (approve) => async () => {
    try {
      answered = await post(path, { approve, args_hash: d.args_hash, reason: approve ? '' : reason.value });
      setOpen(false);
    } finally {
      await follow();
    }
  };

  const controls = h('fieldset.tools', button('primary', 'Approve once', answer(true)), button('plain', 'Deny', answer(false)), reason);
  const objections = (d.steps ?? [d]).filter((f) => !['allow', 'warn'].includes(f.verdict) && !f.lifted);
  const element = h('article.card.approval.stack',
    h('.line', badge('review'), h('b', d.agent || 'An agent'), h('span.muted', 'wants to make this call'), clock),
    callBlock(d),
    shortened(d) && notice('warn', 'This call is too long to show whole. An approval also covers the part that you can’t see.'),
    objections.map((f) => h('', h('p.reason', sentence(f.reason)), h('p.muted', f.hint), evidenceOf(f, d))),
    facts([['Task', d.task], ['Workspace', d.workspace && h('code', d.workspace)], ['Session', d.session && sessionLink(d.session)], ...Object.entries(d.attributes ?? {})]),
    h('.answer', controls, result));

  async function update({ approvals, last_id: lastID }) {
    if (settled) return;
    if (approvals.includes(id) && !answered) {
      setOpen(true); // a new pause opens again what the last one's end had freed
    } else if (looked !== lastID || !controls.disabled) {
      await follow();
      looked = lastID;
    }
  }
  return { element, update, hasEnded: () => controls.disabled };
}

export default function approvals(page) {
  const list = h('.stack');
  const nothing = h('');
  const shown = new Map();
  const clear = button('plain', 'Clear the ended', () => {
    for (const [id, { element, hasEnded }] of shown) if (hasEnded() && shown.delete(id)) element.remove();
    clear.disabled = true;
  });
  clear.disabled = true;
  fill(page, heading('Approvals', 'An answer counts once, and for exactly these arguments. A call that gets none is refused.', clear), list, nothing);
  return async (overview) => {
    if (overview.approvals.some((id) => !shown.has(id))) {
      for (const waiting of (await get('/approvals')).approvals.filter(({ id }) => !shown.has(id))) {
        shown.set(waiting.id, request(waiting));
        list.append(shown.get(waiting.id).element);
      }
    }
    await Promise.all([...shown.values()].map(({ update }) => update(overview)));
    clear.disabled = ![...shown.values()].some(({ hasEnded }) => hasEnded());
    show(nothing, overview.approvals.length === 0, (none) => none && card('', empty('approvals', 'No call is waiting', [
      'A call whose verdict is Review waits here if its agent uses ', h('code', 'POST /check'), ', ', h('code', 'sentinel proxy --approval-timeout'), ', or the library with ',
      h('code', 'WithApprover(db.Approver(timeout))'), '.'])));
  };
}
