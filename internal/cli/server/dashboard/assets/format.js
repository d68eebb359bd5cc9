export const verdicts = ['allow', 'warn', 'review', 'block', 'halt'];

// The stages, in the order in which a call meets them.
export const stages = [
  'session', 'pause', 'reader', 'tool', 'provenance', 'secrets', 'quarantine', 'runaway', 'supply_chain', 'dataset',
  'rules', 'classifier', 'guard', 'preflight', 'grant', 'reviewer', 'approver', 'store', 'scanner', 'event',
];

export const capital = (text = '') => text.charAt(0).toUpperCase() + text.slice(1);
export const label = (name) => capital(name).replaceAll('_', ' ');
export const sentence = (text) => text && capital(inWords(text)) + (/[.!?]$/.test(text) ? '' : '.');
export const count = (n = 0) => n.toLocaleString();
export const compact = (n) => n.toLocaleString(undefined, { notation: 'compact' });
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? '' : 's'}`;
export const fullTime = (time) => new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

// signs turns the classifier's features, such as "classes: none destroy +1.6", into the words that they stand for.
function signs(features) {
  const words = features.split(', ').map((f) => f.replace(/^[^:]*: | [+-][\d.]+$/g, '').replace(/\bnone\b/g, '').trim());
  return [...new Set(words)].filter(Boolean).map((word) => `“${word}”`).join(', ');
}

// inWords rewrites what Go and the classifier put into the log, in any process and version.
export const inWords = (text) => text
  .replaceAll('context deadline exceeded', 'the time ran out')
  .replaceAll('context canceled', 'the caller gave up')
  .replace(/: harm ([\d.]+), risk [\d.]+ \(([^)]*)\)?/g, (_, harm, features) =>
    ` is ${Math.round(harm * 100)}% likely to do harm${signs(features) && `, going by ${signs(features)}`}`);

export function percent(part, whole) {
  const share = whole ? (100 * part) / whole : 0;
  return share > 0 && share < 0.1 ? '<0.1%' : `${Number(share.toFixed(1))}%`;
}

function scaled(n, units) {
  const [size, unit] = units.findLast(([least]) => n >= least) ?? units[0];
  return `${Number((n / size).toFixed(n < 10 * size ? 1 : 0))} ${unit}`;
}

export const duration = (ns) => scaled(ns, [[1e3, 'µs'], [1e6, 'ms'], [1e9, 's'], [60e9, 'min'], [3600e9, 'h']]);
export const bytes = (n) => scaled(n, [[1, 'B'], [1e3, 'kB'], [1e6, 'MB'], [1e9, 'GB']]);

export function shortTime(time) {
  const date = new Date(time);
  const clock = { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' };
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, today ? { ...clock, second: '2-digit' } : { ...clock, month: 'short', day: 'numeric' });
}

// args returns a call's arguments as [name, text] pairs. Where parsing would lose anything, such as
// a repeated name, it returns the text as it was logged.
export function args({ tool, action = '' }) {
  try {
    const parsed = tool && JSON.parse(action);
    const respelt = action.replace(/"(?:[^"\\]|\\.)*"/g, (text) => JSON.stringify(JSON.parse(text)));
    if (parsed && JSON.stringify(parsed) === respelt) {
      return Object.entries(parsed).map(([name, v]) => [name, typeof v === 'string' ? v : JSON.stringify(v)]);
    }
  } catch {
    // It was shortened in the middle of a value.
  }
  return action ? [['', action]] : [];
}

export const shortened = ({ action = '' }) => /… \[\d+ bytes in all]|"…":"\d+ more values"/.test(action);

export function oneLine(decision) {
  const pairs = args(decision);
  const text = pairs.length === 1 ? pairs[0][1] : pairs.map(([name, v]) => `${name}: ${v}`).join(', ');
  return text.slice(0, 400).replace(/\r?\n/g, ' ↵ ');
}
