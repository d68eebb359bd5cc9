import { address, go } from '../address.js';
import { api, get, latest, post } from '../api.js';
import { callLine } from '../call.js';
import { change, merge } from '../diff.js';
import { debounce, fill, h } from '../dom.js';
import { capital, count, plural, sentence } from '../format.js';
import { badge, button, card, confirmed, empty, facts, heading, notice, searchBox, toast } from '../ui.js';

const starter = `# Your changes to the built-in rules.
version: 1

# rules:
#   - id: team.deploys
#     verdict: review  # or allow, warn, block
#     reason: a deploy needs a person
#     match: {program: make, args: deploy}
#
#   - id: team.scratch
#     verdict: allow
#     match: {path: /srv/scratch}
#
#   - id: team.large-refunds
#     verdict: review
#     reason: refunds over 500 need approval
#     tools: [refund]
#     match: {when: 'args.amount > 500'}
`;
const mostChanges = 50;

const textOf = (policy) => (policy.yaml || starter).replaceAll('\r\n', '\n');

// draft is an edit that is not saved, with the policy that it started from. It outlasts a visit to another view.
let draft;
addEventListener('beforeunload', (event) => draft && event.preventDefault());

// changed shows the changes to one call, however often that was made.
function changed([{ decision, before, after }, ...again]) {
  return h('button.row.change', { onclick: () => go({ decision: decision.id }) },
    h('span.line', badge(before), '→', badge(after.verdict)),
    h('span.what', callLine(decision), h('small', again.length > 0 && `${count(again.length + 1)} times: `, again.length ? after.reason : capital(after.reason))));
}

const skippedCall = ({ decision, why }) => h('button.row.example', { onclick: () => go({ decision: decision.id }) }, callLine(decision), h('small.muted', sentence(why)));

function effect({ replayed, stricter, milder, changes, skipped, skipped_calls: unjudged, failed_examples: failed }) {
  const alike = Map.groupBy(changes.toReversed(), (c) => [c.before, c.after.verdict, c.decision.tool, c.decision.action].join());
  const calls = `the last ${plural(replayed, 'call')}`;
  const ways = [stricter && `stricter on ${count(stricter)}`, milder && `milder on ${count(milder)}`];
  return [
    notice(milder ? 'warn' : 'allow', changes.length
      ? `Valid. Against the policy in force, it is ${ways.filter(Boolean).join(' and ')} of ${calls}.`
      : `Valid. It judges ${calls} as the policy in force does.`),
    skipped > 0 && h('details.skipped', h('summary', `${plural(skipped, 'decision')} could not be judged again`), h('.rows', unjudged.map(skippedCall))),
    failed.map((f) => notice('warn', `${f.at}: the example “${f.action}” fails: ${f.problem}`)),
    h('.rows', [...alike.values()].slice(0, mostChanges).map(changed)),
  ];
}

function rule(r) {
  const about = facts([['Safer way', r.hint], ['Matches', r.match && h('code', r.match)], ['Tools', r.tools?.join(', ')], ['Agents', r.agents?.join(', ')], ['Written at', r.at]]);
  return h('details.entry',
    h('summary.row.rule', badge(r.verdict), h('code', r.id), h('span', capital(r.reason)), h('span.muted', r.observed ? 'Observed' : r.built_in ? 'Built in' : 'Yours')),
    h('.stack', about, h('a', { href: address('#/activity', { period: 'all', rule: r.id }) }, 'Show what it decided')));
}

function catalogue() {
  let all = [];
  const list = h('.rows');
  const foot = h('.feed-foot.muted');
  const [searchField, search] = searchBox('Search the rules in force', () => draw());
  function draw() {
    const words = search.value.toLowerCase().split(/\s+/);
    const found = all.filter((r) => words.every((word) => `${r.id} ${r.verdict} ${r.reason}`.toLowerCase().includes(word)));
    fill(list, found.map(rule));
    fill(foot, found.length ? plural(found.length, 'rule') : 'No rule matches.');
  }
  return {
    element: h('section.card.flush', h('.toolbar', searchField), list, foot),
    load: latest(() => get('/policy/rules'), (reply) => { all = reply.rules; draw(); }),
  };
}

export default async function rules(page) {
  let saved = await get('/policy');
  const inForce = catalogue();
  const text = h('textarea', { spellcheck: 'false', wrap: 'off', 'aria-label': 'The policy, in YAML', readonly: !saved.editable });
  const gutter = h('.gutter', { 'aria-hidden': 'true' });
  const preview = h('.stack.preview', { 'aria-live': 'polite' });
  const conflict = h('');

  function number(problem = '') {
    const wrong = [...problem.matchAll(/^\S+:(\d+):/gm)].map((m) => Number(m[1]));
    fill(gutter, text.value.split('\n').map((_, i) => h(wrong.includes(i + 1) ? '.wrong' : '', i + 1)));
    gutter.scrollTop = text.scrollTop;
  }
  const check = latest(() => draft && post('/policy/preview', { yaml: draft.yaml }).then(effect, (error) => error), (outcome) => {
    const problem = outcome instanceof Error ? outcome.message : '';
    fill(preview, problem ? notice('block', problem) : outcome ?? empty('rules', 'No unsaved change',
      saved.editable ? 'As you type, the policy is validated and tried against the log.' : 'This policy comes from a URL. Change it there.'));
    number(problem);
  });
  const checkSoon = debounce(check, 400);

  function edited(look, base = draft?.base ?? saved) {
    draft = text.value === textOf(saved) ? undefined : { yaml: text.value, base };
    save.disabled = discard.disabled = !draft;
    number();
    look();
  }
  // adopt takes a policy as the saved one, and goes on with a text that is built on it.
  function adopt(policy, yaml) {
    saved = policy;
    if (text.value !== yaml) text.value = yaml;
    fill(conflict);
    edited(check, policy);
    return inForce.load();
  }
  function showConflict(base, theirs) {
    const { start, removed, added } = change(...[base, theirs].map((policy) => policy.yaml && textOf(policy)));
    const merged = () => merge(textOf(base), textOf(theirs), text.value);
    const keepBoth = () => (merged() === undefined ? showConflict(base, theirs) : adopt(theirs, merged()));
    fill(conflict, h('section.card.alarm.stack', { 'data-tone': 'warn' },
      h('h2', 'The policy was changed while you edited it'),
      h('p', `Your edit is not saved yet. This is the other change, from line ${start + 1}:`),
      h('.diff',
        removed.filter((line) => line && !added.includes(line)).map((line) => h('pre', { 'data-tone': 'block' }, `- ${line}`)),
        added.map((line) => (removed.includes(line) ? h('pre', `  ${line}`) : h('pre', { 'data-tone': 'allow' }, `+ ${line}`)))),
      h('.tools',
        merged() !== undefined && button('primary', 'Add it to my edit', keepBoth),
        button('plain', 'Go on without it', () => adopt(theirs, text.value)),
        h('small.muted', 'You then see what would change, and save.'))));
  }
  const save = button('primary', 'Save and apply', async () => {
    const { yaml, base } = draft;
    try {
      const stored = await api('PUT', '/policy', { yaml, revision: base.revision });
      toast('The policy is in force');
      await adopt(stored, text.value); // with whatever was typed meanwhile
    } catch (error) {
      if (error.status !== 409) throw error;
      showConflict(base, await get('/policy'));
    }
  });
  const discard = button('plain', 'Discard', async () => {
    if (!await confirmed('Discard your edit?', 'The editor goes back to the saved policy.', 'Discard')) return;
    const stored = await get('/policy');
    await adopt(stored, textOf(stored));
  });
  text.addEventListener('input', () => edited(checkSoon));
  text.addEventListener('scroll', () => { gutter.scrollTop = text.scrollTop; });

  fill(page,
    heading('Rules', 'Your changes to the built-in rules. The text is saved as you wrote it, comments and all.', discard, save),
    conflict,
    h('.columns',
      h('section.card.flush', h('.toolbar', h('code.muted', saved.file ?? 'SENTINEL_POLICY')), h('.editor', gutter, text)),
      card('What would change', preview)),
    inForce.element);
  text.value = draft?.yaml ?? textOf(saved);
  edited(check);
  await inForce.load();
}
