// The API reference, drawn from the OpenAPI file.
import { get } from './api.js';
import { fill, h } from './dom.js';
import { applyTheme, badge, brand, heading, icon, snippet, themeButton } from './ui.js';

applyTheme();
const spec = await get('/openapi.json');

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
  const audience = !security ? 'Needs the key' : security.length ? 'No key on loopback' : 'No key';
  const example = body?.example && [
    `curl ${location.origin}${path}`, ...(security ? [] : ['-H "X-Sentinel-Key: $SENTINEL_API_KEY"']), `-d '${JSON.stringify(body.example)}'`,
  ].join(' \\\n  ');
  return h('details.operation',
    h('summary.row', badge(tones[method], method.toUpperCase()), h('code', path), h('span', summary), h('small.muted', audience)),
    h('.stack', description && h('p', description), example && snippet(example), h('.columns.detail',
      (parameters || body) && h('section', h('h3', 'Request'),
        parameters && h('ul.properties', parameters.map((p) => property(p.name, p.schema, p.required, `In the ${p.in}. ${p.description ?? ''}`))),
        body && properties(body.schema)),
      h('section', h('h3', 'Reply'), h('p.muted', reply.description), properties(json(reply).schema)))));
}

const operations = Object.entries(spec.paths).flatMap(([path, methods]) => Object.entries(methods).map(([method, op]) => ({ path, method, ...op })));

fill(document.getElementById('app'), h('.shell',
  h('aside', brand(),
    h('nav', h('a', { href: '/' }, icon('activity'), 'Dashboard'), h('small', 'API reference'), spec.tags.map(({ name }) => h('a', { href: `#${anchor(name)}` }, name))),
    h('footer', h('.line', themeButton()))),
  h('.content', h('main', h('.page',
    heading('API reference', spec.info.description, h('a.button', { href: '/openapi.json' }, 'OpenAPI file')),
    spec.tags.map(({ name, description }) => h('section.card.flush', { id: anchor(name) },
      h('.toolbar', h('h2', name), h('span.muted', description)),
      operations.filter((op) => op.tags.includes(name)).map(operation))))))));
