// Every element is made here, and every string becomes a text node: nothing is ever parsed as markup.

// Invisible characters and direction overrides could make a command read as another one.
const unseen = /(?![\n\t]|\r\n)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;
const spell = (c) => `\\u{${c.codePointAt(0).toString(16)}}`;

const nodes = (children) =>
  children.flat(Infinity).filter((child) => child || child === 0)
    .map((child) => (child instanceof Node ? child : String(child).replace(unseen, spell)));

function build(element, classes, children) {
  if (classes.length) element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else if (name === 'style') Object.assign(element.style, value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? '' : value);
  }
  element.append(...nodes(children));
  return element;
}

// h('a.button', {href}, 'text') makes an element. The attributes are optional, and false children are left out.
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  return build(document.createElement(tag || 'div'), classes, children);
}

export function svg(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  return build(document.createElementNS('http://www.w3.org/2000/svg', tag), classes, children);
}

export const fill = (element, ...children) => element.replaceChildren(...nodes(children));

const keys = new WeakMap();

// sync makes a list's children match items. One whose key is there already stays, and so keeps the focus.
export function sync(list, items, keyOf, render) {
  const wanted = new Set(items.map(keyOf));
  const kept = new Map();
  for (const child of [...list.children]) {
    if (wanted.has(keys.get(child))) kept.set(keys.get(child), child);
    else child.remove();
  }
  items.forEach((item, i) => {
    const child = kept.get(keyOf(item)) ?? render(item);
    keys.set(child, keyOf(item));
    if (list.children[i] !== child) list.insertBefore(child, list.children[i] ?? null);
  });
}

// show fills an element only if the data differs from what it shows.
export function show(element, data, render) {
  const key = JSON.stringify(data);
  if (keys.get(element) !== key) fill(element, render(data));
  keys.set(element, key);
}

export function debounce(work, ms = 250) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, ms);
  };
}
