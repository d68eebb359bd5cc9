// The API reference, drawn from the OpenAPI file.
import { get, signedIn } from './api.js';
import { fill, h } from './dom.js';
import { applyTheme, badge, brand, heading, icon, notice, snippet, themeButton } from './ui.js';

applyTheme();
const spec = await get('/openapi.json');

// Only a person who is signed in learns where the keys are.
const setup = signedIn() && await get('/setup').catch(() => false);
const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

// keyFor returns the shell's words for the least key that an operation takes.
function keyFor(security) {
  const name = security ? 'agent_key' : 'api_key';
  const file = setup && (security ? setup.agent_key_file : setup.key_file);
  if (setup) return file ? `$(cat ${quoted(file)})` : '$SENTINEL_API_KEY';
  const folder = navigator.platform.startsWith('Mac') ? '$HOME/Library/Application Support' : '${XDG_CONFIG_HOME:-$HOME/.config}';
  return `\${SENTINEL_API_KEY:-$(cat "\${SENTINEL_HOME:-${folder}/sentinel}/${name}")}`;
}

const tones = { get: 'allow', post: 'accent', put: 'warn', delete: 'block' };
const anchor = (name) => name.toLowerCase().replaceAll(' ', '-');
const json = (part) => part?.content?.['application/json'];
const refName = (schema) => schema.$ref?.split('/').at(-1);
const resolve = (schema) => spec.components.schemas[refName(schema)] ?? schema;

function typeName(schema) {
  const { enum: values, items, type = 'any' } = resolve(schema);
  if (values) return values.map(String).join(' | ');
  return items ? `list of ${typeName(items)}` : refName(schema) ?? [type].flat().join(' | ');
}

const property = (name, schema, required, description, inner) => h('li',
  h('.line', h('code', name), h('small', typeName(schema)), required && h('small.required', 'required')),
  description && h('p.muted', description), inner);

function properties(schema) {
  const { items, properties: fields, required = [] } = resolve(schema);
  if (items) return properties(items);
  return fields && h('ul.properties', Object.entries(fields).map(([name, field]) => {
    const inner = properties(field);
    const named = refName(field.items ?? field);
    return property(name, field, required.includes(name), field.description, inner && named ? h('details', h('summary', `Fields of ${named}`), inner) : inner);
  }));
}

function operation({ path, method, summary, description, parameters, requestBody, responses, security }) {
  const body = json(requestBody);
  const reply = responses['200'];
  const audience = !security ? 'Needs the key' : ['No key', '', 'Takes the agent key', 'No key on loopback'][security.length];
  const example = body?.example && [
    `curl ${location.origin}${path.replace('{id}', parameters?.[0].example)}`, `-H "X-Sentinel-Key: ${keyFor(security)}"`, `-d ${quoted(JSON.stringify(body.example))}`,
  ].join(' \\\n  ');
  return h('details.operation',
    h('summary.row', badge(tones[method], method.toUpperCase()), h('code', path), h('span', summary), h('small.muted', audience)),
    h('.stack', description && h('p', description), example && snippet(example), h('.columns.detail',
      (parameters || body) && h('section', h('h3', 'Request'),
        parameters && h('ul.properties', parameters.map((p) => property(p.name, p.schema, p.required, `In the ${p.in}. ${p.description ?? ''}`))),
        body && properties(body.schema)),
      h('section', h('h3', 'Reply'), h('p.muted', reply.description), properties(json(reply).schema)))));
}

const operations = Object.entries(spec.paths).flatMap(([path, methods]) => Object.entries(methods).map(([method, op]) => ({ path, method, ...op })))
  .sort((a, b) => ('x-first' in b) - ('x-first' in a));

fill(document.getElementById('app'), h('.shell',
  h('aside', brand(),
    h('nav', h('a', { href: '/' }, icon('activity'), 'Dashboard'), h('small', 'API reference'), spec.tags.map(({ name }) => h('a', { href: `#${anchor(name)}` }, name))),
    h('footer', h('.line', themeButton()))),
  h('.content', h('main', h('.page',
    heading('API reference', spec.info.description, h('a.button', { href: '/openapi.json' }, 'OpenAPI file')),
    !setup && notice('none', h('span', 'The examples look for the keys in SENTINEL_HOME or its default. ', h('a', { href: '/' }, 'Sign in'), ' to get them with this server’s own paths.')),
    spec.tags.map(({ name, description }) => h('section.card.flush', { id: anchor(name) },
      h('.toolbar', h('h2', name), h('span.muted', description)),
      operations.filter((op) => op.tags.includes(name)).map(operation))))))));
