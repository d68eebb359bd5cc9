// The key is kept in local storage, which belongs to this port alone. A cookie would go to every port.
const stored = 'sentinel.key';

export const signedIn = () => Boolean(localStorage.getItem(stored));
export const keepKey = (key) => localStorage.setItem(stored, key);
export const forgetKey = () => localStorage.removeItem(stored);

// These may wait for a model, a replay or another server. Any other request that takes long has met a frozen server.
const slow = /^\/(check|models\/(test|available)|policy\/preview|mcp\/servers|preflight)/;
const patience = (path) => (slow.test(path) ? 100_000 : path === '/overview' ? 5000 : 15_000);

export async function api(method, path, body) {
  const headers = { 'X-Sentinel-Key': localStorage.getItem(stored) ?? '', 'Content-Type': 'application/json' };
  let response;
  let reply;
  try {
    response = await fetch(path, { method, headers, body: JSON.stringify(body), signal: AbortSignal.timeout(patience(path)) });
    reply = await response.json();
  } catch {
    const doubt = method === 'GET' ? '' : ', so this may not have been done';
    throw new Error(`the server does not answer${response && !response.ok ? ` (a proxy in front of it gave ${response.status})` : ''}${doubt}`);
  }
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
