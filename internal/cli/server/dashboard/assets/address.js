// The address says all that is shown, as #/view/argument?query, so that Back and links work.

export function here() {
  const [path, ...query] = location.hash.split('?');
  const [, name, argument] = path.split('/');
  return { path, name, argument, query: Object.fromEntries(new URLSearchParams(query.join('?'))) };
}

// address returns the link to a path with a query, leaving out what is empty.
export function address(path, query) {
  const text = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value)));
  return (path || '#/activity') + (text && `?${text}`);
}

export const amended = (changes) => address(here().path, { ...here().query, ...changes });
export const go = (changes) => location.assign(amended(changes));
export const sessionAddress = (id) => `#/sessions/${encodeURIComponent(id)}`;
