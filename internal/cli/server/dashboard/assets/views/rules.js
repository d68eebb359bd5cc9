import { api, get, latest, post } from '../api.js';
import { callLine, openDecision } from '../decision.js';
import { debounce, fill, h } from '../dom.js';
import { capital, count, plural } from '../format.js';
import { badge, button, card, confirmed, empty, heading, notice, searchBox, toast } from '../ui.js';

const starter = `# Your changes to the built-in rules.
version: 1

# rules:
#   - id: team.deploys
#     verdict: review  # or allow, warn, block
#     reason: a deploy needs a person
#     match: {program: make, args: deploy}
#
#   - id: team.customer-data
#     verdict: block
#     match: {path: exports/customers}
`;
const mostChanges = 50;
const mostRules = 40;

// draft is an edit that is not saved. It outlasts a visit to another view.
let draft;
addEventListener('beforeunload', (event) => draft && event.preventDefault());

// change shows the changes to one call, however often that was made.
function change([{ decision, before, after }, ...again]) {
  return h('button.row.change', { onclick: () => openDecision(decision) },
    h('span.line', badge(before), '→', badge(after.verdict)),
    h('span.what', callLine(decision), h('small', again.length > 0 && `${count(again.length + 1)} times: `, again.length ? after.reason : capital(after.reason))));
}

function effect({ replayed, stricter, milder, changes, failed_examples: failed }) {
  const alike = Map.groupBy(changes.toReversed(), (c) => [c.before, c.after.verdict, c.decision.tool, c.decision.action].join());
  const calls = `the last ${plural(replayed, 'call')}`;
  return [
    notice(milder ? 'warn' : 'allow', changes.length
      ? `Valid. Of ${calls}, ${count(stricter)} would be judged more strictly and ${count(milder)} more mildly.`
      : `Valid. It changes the verdict of none of ${calls}.`),
    failed.map((f) => notice('warn', `${f.at}: the example “${f.action}” fails: ${f.problem}`)),
    h('.rows', [...alike.values()].slice(0, mostChanges).map(change)),
  ];
}

function catalogue() {
  let all = [];
  const list = h('.rows');
  const foot = h('.feed-foot.muted');
  const [searchField, search] = searchBox('Search the rules in force', () => draw());
  function draw() {
    const found = all.filter((r) => `${r.id} ${r.verdict} ${r.reason}`.toLowerCase().includes(search.value.trim().toLowerCase()));
    fill(list, found.slice(0, mostRules).map((r) => h('.row.rule',
      badge(r.verdict), h('code', r.id), h('span', capital(r.reason)), h('span.muted', r.built_in ? 'Built in' : 'Yours'))));
    fill(foot, found.length > mostRules ? `And ${count(found.length - mostRules)} more. Search to find them.` : !found.length && 'No rule matches.');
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
  const savedText = () => (saved.yaml || starter).replaceAll('\r\n', '\n');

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

  function edited(look) {
    draft = text.value === savedText() ? undefined : { yaml: text.value, revision: draft?.revision ?? saved.revision };
    save.disabled = discard.disabled = !draft;
    number();
    look();
  }
  function start(policy) {
    [saved, draft] = [policy, undefined];
    text.value = savedText();
    edited(check);
    return inForce.load();
  }
  const save = button('primary', 'Save and apply', async () => {
    await start(await api('PUT', '/policy', draft));
    toast('The policy is in force');
  });
  const discard = button('plain', 'Discard', async () => {
    if (await confirmed('Discard your edit?', 'The editor goes back to the saved policy.', 'Discard')) await start(await get('/policy'));
  });
  text.addEventListener('input', () => edited(checkSoon));
  text.addEventListener('scroll', () => { gutter.scrollTop = text.scrollTop; });

  fill(page,
    heading('Rules', 'Your changes to the built-in rules. The text is saved as you wrote it, comments and all.', discard, save),
    h('.columns',
      h('section.card.flush', h('.toolbar', h('code.muted', saved.file ?? 'SENTINEL_POLICY')), h('.editor', gutter, text)),
      card('What would change', preview)),
    inForce.element);
  text.value = draft?.yaml ?? savedText();
  edited(check);
  await inForce.load();
}
