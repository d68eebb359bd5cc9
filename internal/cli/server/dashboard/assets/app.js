// The shell: signing in, navigation, and the one poll that keeps every view live.
import { here } from './address.js';
import { forgetKey, get, keepKey, post, signedIn } from './api.js';
import { followDecision } from './decision.js';
import { fill, h, show } from './dom.js';
import { sentence } from './format.js';
import { applyTheme, brand, button, field, form, icon, iconButton, notice, themeButton, toast } from './ui.js';
import activity from './views/activity.js';
import approvals from './views/approvals.js';
import connect from './views/connect.js';
import grants from './views/grants.js';
import preflight from './views/preflight.js';
import quarantine from './views/quarantine.js';
import reviewer from './views/reviewer.js';
import rules from './views/rules.js';
import sessions from './views/sessions.js';
import tryAction from './views/try.js';

// A view fills an element, and may return a function to call with each overview.
// The element gets a "query" event when only the address's query changes.
const views = {
  activity: { title: 'Activity', open: activity },
  approvals: { title: 'Approvals', open: approvals, count: (o) => o.approvals.length, tone: 'review' },
  sessions: { title: 'Sessions', open: sessions, count: (o) => o.compromised, tone: 'halt' },
  grants: { title: 'Grants', open: grants },
  quarantine: { title: 'Quarantine', open: quarantine, count: (o) => o.quarantined, tone: 'warn' },
  preflight: { title: 'Preflight', open: preflight },
  try: { title: 'Try an action', open: tryAction, group: 'Configure' },
  rules: { title: 'Rules', open: rules },
  reviewer: { title: 'Reviewer', open: reviewer },
  connect: { title: 'Connect', open: connect },
};

const app = document.getElementById('app');
const main = h('main');
const banners = h('.banners');
const pulse = h('.pulse');
// Resume is in the banner, so that no second click here can undo the first.
const pauseButton = button('plain', [icon('pause'), 'Pause agents'], () => setPause('/pause', {}));
const dismissed = new Set();
let current = 'activity';
let shownPath;
let refreshing;
let viewFailure;
let update;
let overview;
let wake = () => {};

async function setPause(path, scope) {
  toast((await post(path, scope)).message);
  wake();
}

const pauseBanner = (scope) => notice('warn',
  h('span', `Sentinel is paused: every call${scope.agent ? ` of the agent “${scope.agent}”` : ''}${scope.tenant ? ` for the tenant “${scope.tenant}”` : ''} needs a person.`),
  button('plain', 'Resume', () => setPause('/resume', scope)));

const problemBanner = ({ about, effect, cause, removed }) => notice(removed ? 'warn' : 'block',
  h('span', effect, cause && h('small', cause)),
  removed ? button('plain', 'Dismiss', () => { dismissed.add(effect); wake(); }) : h('a.button', { href: about === 'policy' ? '#/rules' : '#/reviewer' }, 'Mend'));

function shell() {
  const links = Object.entries(views).map(([name, view]) => {
    view.counter = h('span.count', { 'data-tone': view.tone });
    view.link = h('a', { href: `#/${name}` }, icon(name), view.title, view.counter);
    return [view.group && h('small', view.group), view.link];
  });
  return h('.shell',
    h('aside', brand(),
      h('nav', { 'aria-label': 'Views' }, links, h('a', { href: '/docs' }, icon('docs'), 'API reference')),
      h('footer', pauseButton, h('.line', pulse, themeButton(), iconButton('leave', 'Sign out', () => signOut())))),
    h('.content', banners, main));
}

function showState(failure) {
  const { paused, pauses = [], problems = [] } = overview ?? {};
  const state = failure ? ['block', 'Offline'] : pauses.length ? ['warn', paused ? 'Paused' : 'Partly paused'] : ['allow', 'Live'];
  show(pulse, state, ([tone, text]) => h('span', { 'data-tone': tone }, text));
  pauseButton.disabled = Boolean(paused) && !failure;
  for (const effect of dismissed) if (!problems.some((p) => p.effect === effect)) dismissed.delete(effect);
  show(banners, [failure, pauses, problems, dismissed.size], () => [
    failure && notice('block', `This page is not up to date: ${failure}. It keeps trying.`),
    pauses.map(pauseBanner),
    problems.filter((p) => !dismissed.has(p.effect)).map(problemBanner),
  ]);
  if (!overview) return;
  for (const view of Object.values(views)) fill(view.counter, view.count?.(overview) || '');
  document.title = `${overview.approvals.length ? `(${overview.approvals.length}) ` : ''}${views[current].title} · Sentinel`;
}

// refresh brings the view up to date. The poll does not wait for it, so that a slow view can't leave "Live" standing.
async function refresh() {
  const mine = update;
  if (refreshing === mine) return;
  refreshing = mine;
  try {
    await mine?.(overview);
    viewFailure = undefined;
  } catch (error) {
    if (mine === update) viewFailure = error.message;
  }
  if (refreshing === mine) refreshing = undefined;
}

async function poll() {
  while (signedIn()) {
    const woken = new Promise((resolve) => { wake = resolve; });
    try {
      overview = await get('/overview');
      showState(viewFailure);
      if (!document.hidden) refresh();
    } catch (error) {
      if (error.status === 401) return signOut('the key is not valid for this server');
      showState(error.message);
    }
    await Promise.race([woken, new Promise((resolve) => setTimeout(resolve, 1000))]);
  }
  signOut();
}

async function route() {
  const { path, name, argument } = here();
  for (const dialog of document.querySelectorAll('dialog.confirm')) dialog.close();
  followDecision();
  if (path === shownPath) return main.firstChild.dispatchEvent(new Event('query'));
  shownPath = path;
  current = Object.hasOwn(views, name) ? name : 'activity';
  for (const [other, view] of Object.entries(views)) view.link.ariaCurrent = other === current ? 'page' : null;
  const page = h('.page');
  fill(main, page);
  update = viewFailure = undefined;
  try {
    const opened = await views[current].open(page, argument && decodeURIComponent(argument));
    if (page.isConnected) update = opened;
  } catch (error) {
    fill(page, notice('block', sentence(error.message)));
    if (page.isConnected) shownPath = undefined;
  }
  scrollTo(0, 0);
  (page.querySelector('[autofocus]') ?? page.querySelector('h1'))?.focus({ preventScroll: true });
  wake();
}

function signOut(problem) {
  forgetKey();
  for (const dialog of document.querySelectorAll('dialog')) dialog.close('followed');
  const key = h('input', { type: 'password', autocomplete: 'current-password', required: true });
  const submit = button('primary', 'Sign in', () => {
    if (!/^[ -~]+$/.test(key.value.trim())) throw new Error('that is not a key');
    keepKey(key.value.trim());
    location.reload();
  });
  document.title = 'Sign in · Sentinel';
  fill(app, h('main.sign-in.card', form(submit,
    brand(),
    h('p.muted', 'Open the link that ', h('code', 'sentinel serve'), ' printed, or enter the key.'),
    problem && notice('block', sentence(problem)),
    field('Key', key, 'SENTINEL_API_KEY, or the file api_key in Sentinel’s folder.'),
    submit)));
  key.focus();
}

const signInCode = () => new URLSearchParams(location.hash.slice(1)).get('code');

async function start() {
  const code = signInCode();
  if (code) {
    history.replaceState(null, '', '/#/activity');
    try {
      keepKey((await post('/sign-in', { code })).key);
    } catch (error) {
      if (!signedIn()) return signOut(error.message);
    }
  }
  if (!signedIn()) return signOut();
  fill(app, shell());
  route();
  poll();
}

addEventListener('hashchange', () => (signInCode() ? location.reload() : main.isConnected && route()));
addEventListener('visibilitychange', () => wake());
addEventListener('unhandledrejection', ({ reason }) => toast(reason.message, 'block'));
addEventListener('keydown', (event) => {
  const search = main.querySelector('input[type=search]');
  if (event.key !== '/' || !search || event.target.matches('input, textarea, select')) return;
  event.preventDefault();
  search.focus();
});
applyTheme();
start();
