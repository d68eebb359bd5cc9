// The key is kept in local storage, which belongs to this port alone. A cookie would go to every port.
const stored = 'sentinel.key';

export const signedIn = () => Boolean(localStorage.getItem(stored));
export const keepKey = (key) => localStorage.setItem(stored, key);
export const forgetKey = () => localStorage.removeItem(stored);

export async function api(method, path, body) {
  const headers = { 'X-Sentinel-Key': localStorage.getItem(stored) ?? '', 'Content-Type': 'application/json' };
  const response = await fetch(path, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error('the server does not answer');
  });
  const reply = await response.json();
  if (!response.ok) throw Object.assign(new Error(reply.detail), { status: response.status });
  return reply;
}

export const get = (path, query) => api('GET', query ? `${path}?${new URLSearchParams(query)}` : path);
export const post = (path, body) => api('POST', path, body);

// latest wraps a request so that an answer which a later request has overtaken is dropped.
export function latest(request, use) {
  let newest = 0;
  return async () => {
    const mine = ++newest;
    const reply = await request();
    if (mine === newest) use(reply);
  };
}
