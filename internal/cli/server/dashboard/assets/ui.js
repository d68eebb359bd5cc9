// The parts that several views are made of.
import { sessionAddress } from './address.js';
import { h, svg } from './dom.js';
import { label, sentence } from './format.js';

const icons = {
  activity: 'M3 12h4l3-8 4 16 3-8h4',
  sessions: 'M4 5h16v11h-9l-4 4v-4H4zM8 9h8M8 12h5',
  approvals: 'M3 13l3-8h12l3 8v6H3zM3 13h5l1 3h6l1-3h5',
  grants: 'M21 12a9 9 0 11-18 0 9 9 0 0118 0zM8 12l3 3 5-6',
  try: 'M3 5h18v14H3zM7 10l3 2-3 2M12 15h5',
  rules: 'M6 3h9l4 4v14H6zM9 10h6M9 14h7M9 17h4',
  reviewer: 'M11 4l2 6 6 2-6 2-2 6-2-6-6-2 6-2zM19 3v4M17 5h4',
  quarantine: 'M5 11h14v9H5zM8 11V8a4 4 0 018 0v3M12 15v2',
  preflight: 'M4 18a9 9 0 1116 0zM12 14l4-5',
  connect: 'M9 3v5M15 3v5M6 8h12v4a6 6 0 01-12 0zM12 18v3',
  docs: 'M8 8l-4 4 4 4M16 8l4 4-4 4M13 6l-2 12',
  pause: 'M9 6v12M15 6v12',
  play: 'M8 5l11 7-11 7z',
  theme: 'M20 14A8 8 0 1110 4a7 7 0 0010 10z',
  leave: 'M10 4H5v16h5M15 8l4 4-4 4M19 12H9',
  close: 'M6 6l12 12M18 6L6 18',
  copy: 'M9 9h11v11H9zM5 15H4V4h11v1',
  search: 'M17 11a6 6 0 11-12 0 6 6 0 0112 0zM16 16l4 4',
};

export const icon = (name) => svg('svg.icon', { viewBox: '0 0 24 24', 'aria-hidden': 'true' }, svg('path', { d: icons[name] }));
export const brand = () => h('a.brand', { href: '/#/activity' }, h('img', { src: '/assets/logo.svg', alt: '' }), 'Sentinel');
export const badge = (tone, text = label(tone)) => h('span.badge', { 'data-tone': tone }, text);
export const notice = (tone, ...content) => h('.notice', { 'data-tone': tone }, content);
export const sessionLink = (id, text = id) => h('a', { href: sessionAddress(id) }, text);
export const field = (name, input, help) => h('label.field', h('span', name), input, help && h('small', help));
export const card = (title, ...content) => h('section.card', title && h('h2', title), content);
export const section = (title, ...content) => h('section', h('h3', title), content);

export const heading = (title, about, ...tools) =>
  h('header.heading', h('', h('h1', { tabindex: -1 }, title), h('p', about)), h('.tools', tools));

export const empty = (name, title, advice, ...more) => h('.empty', icon(name), h('h3', title), h('p', advice), more);

export const facts = (pairs) => h('dl.facts', pairs.filter(([, v]) => v).map(([name, v]) => [h('dt', name), h('dd', v)]));

export const iconButton = (name, title, onclick) =>
  h('button.quiet.square', { type: 'button', title, 'aria-label': title, onclick }, icon(name));

export function toast(message, tone = 'allow') {
  const note = h('.toast', { 'data-tone': tone }, sentence(message));
  document.getElementById('toasts').append(note);
  setTimeout(() => note.remove(), tone === 'allow' ? 3500 : 8000);
}

// button is busy until its work is done, and shows any failure. It ignores the second half of a
// double click, which may land on whatever the first half has put under the pointer.
export function button(kind, content, work) {
  const element = h(`button.${kind}`, { type: 'button' }, content);
  element.addEventListener('click', async ({ detail: clicks }) => {
    if (element.ariaBusy || clicks > 1) return;
    element.ariaBusy = 'true';
    try {
      await work();
    } catch (error) {
      toast(error.message, 'block');
    }
    element.ariaBusy = null;
  });
  return element;
}

// form presses its button on Enter.
export function form(action, ...content) {
  action.type = 'submit';
  return h('form.stack', { onsubmit: (event) => event.preventDefault() }, content);
}

export function snippet(text, caption) {
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      toast('Copied');
    } catch {
      getSelection().selectAllChildren(code); // there is no clipboard off loopback without TLS
    }
  };
  const code = h('pre', { tabindex: 0 }, text.trimEnd());
  return h('.snippet', caption && h('small', caption), h('', code, iconButton('copy', 'Copy', copy)));
}

export function searchBox(placeholder, oninput) {
  const input = h('input', { type: 'search', placeholder, 'aria-label': placeholder, maxlength: 250, oninput });
  return [h('.search', icon('search'), input), input];
}

// segments is a row of buttons, of which one is chosen.
export function segments(name, options, chosen, choose) {
  const buttons = options.map(([value, text]) => h('button', {
    type: 'button',
    'aria-pressed': String(value === chosen),
    onclick: ({ currentTarget }) => {
      for (const other of buttons) other.ariaPressed = String(other === currentTarget);
      choose(value);
    },
  }, text));
  return h('.segments', { role: 'group', 'aria-label': name }, buttons);
}

// modal shows a dialog, which Escape or a click beside it closes.
export function modal(kind, title, content) {
  const dialog = h(`dialog.${kind}`, { 'aria-label': title }, content);
  dialog.addEventListener('mousedown', ({ target, detail: clicks }) => target === dialog && clicks === 1 && dialog.close());
  dialog.addEventListener('close', () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function confirmed(question, consequence, verb, refusal = 'Cancel') {
  const dialog = modal('confirm', question, h('.stack', h('h2', question), h('p', consequence), h('.tools',
    h('button', { onclick: () => dialog.close() }, refusal),
    button('danger', verb, () => dialog.close('yes')))));
  return new Promise((resolve) => dialog.addEventListener('close', () => resolve(dialog.returnValue === 'yes')));
}

// applyTheme applies the person's choice. Without one the system's holds.
export function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem('sentinel.theme') ?? '';
}

export const themeButton = () => iconButton('theme', 'Switch between light and dark', () => {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  const next = (localStorage.getItem('sentinel.theme') ?? system) === 'dark' ? 'light' : 'dark';
  if (next === system) localStorage.removeItem('sentinel.theme');
  else localStorage.setItem('sentinel.theme', next);
  applyTheme();
});
