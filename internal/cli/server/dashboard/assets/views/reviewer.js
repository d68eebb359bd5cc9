import { get, latest, post } from '../api.js';
import { fill, h } from '../dom.js';
import { bytes, sentence } from '../format.js';
import { button, card, empty, field, form, heading, notice, segments, toast } from '../ui.js';

const services = [['openai', 'OpenAI'], ['anthropic', 'Anthropic'], ['gemini', 'Gemini'], ['custom', 'Another with OpenAI’s API']];

export default async function reviewer(page) {
  let settings = await get('/models/config');
  const [fields, models, outcome] = [h('.stack'), h('.stack'), h('', { 'aria-live': 'polite' })];
  let modelInput;

  // bound returns an input that edits one setting.
  function bound(group, name, attributes) {
    const input = h('input', { spellcheck: 'false', autocomplete: 'off', ...attributes, oninput: () => { group[name] = input.value; } });
    input.value = group[name] ?? '';
    return input;
  }

  const offer = (model) => h('button.row.model', {
    type: 'button',
    onclick: () => {
      modelInput.value = model.name;
      modelInput.dispatchEvent(new Event('input'));
    },
  }, h('code', model.name), model.size_bytes > 0 && h('span.number', bytes(model.size_bytes)));

  const listModels = latest(() => post('/models/available', settings).catch((error) => error), (reply) => fill(models,
    reply.ok
      ? h('.rows.models', reply.models.map(offer), !reply.models.length && h('p.muted', 'It offers no model yet. For Ollama, run: ollama pull NAME'))
      : empty('reviewer', 'No models to list', settings.active_provider === 'none' ? 'Choose Ollama or a hosted API.' : sentence(reply.message)),
    settings.active_provider !== 'none' && h('.tools', button('plain', 'Refresh', listModels))));

  function hostedFields({ api }) {
    const service = h('select', {
      onchange: () => {
        // A key and an address belong to one service.
        Object.assign(api, { provider: service.value, base_url: '', model: '', api_key: '', api_key_set: false });
        draw();
        fields.querySelector('select').focus();
      },
    }, services.map(([value, text]) => h('option', { value, selected: value === api.provider }, text)));
    modelInput = bound(api, 'model', { placeholder: 'The service’s default' });
    return [
      field('Service', service),
      field('Base URL', bound(api, 'base_url', { placeholder: api.provider === 'custom' ? 'https://llm.example/v1' : 'The service’s own' })),
      field('API key', bound(api, 'api_key', { type: 'password', placeholder: api.api_key_set ? `Saved: ${api.api_key_masked}` : '' }),
        'Kept in a private file. After a change of service or base URL you enter it again.'),
      field('Model', modelInput),
    ];
  }

  function localFields({ local }) {
    modelInput = bound(local, 'selected_model', { placeholder: 'Pick one from the list' });
    return [field('Ollama’s address', bound(local, 'ollama_base_url')), field('Model', modelInput)];
  }

  function draw() {
    const none = () => h('p.muted', 'Rules and the classifier decide alone. A call that they are unsure of gets Review, and needs a person.');
    fill(fields, { none, local: localFields, api: hostedFields }[settings.active_provider](settings));
    fill(outcome);
    fill(models, h('p.muted', 'Asking…'));
    test.disabled = settings.active_provider === 'none';
    listModels();
  }

  const test = button('plain', 'Test', async () => {
    fill(outcome, notice('none', 'Asking the model…'));
    const { ok, message } = await post('/models/test', settings).catch((error) => error);
    fill(outcome, notice(ok ? 'allow' : 'block', ok ? message : sentence(message)));
  });
  const save = button('primary', 'Save', async () => {
    toast((await post('/models/config', settings)).message);
    settings = await get('/models/config');
    draw();
  });
  const where = segments('Where the model runs', [['none', 'No reviewer'], ['local', 'Ollama'], ['api', 'Hosted API']], settings.active_provider, (chosen) => {
    settings.active_provider = chosen;
    draw();
  });

  fill(page,
    heading('Reviewer', 'An LLM that settles doubt. It sees the task and the call with secrets masked, and never a result.'),
    h('.columns', card('', form(save, where, fields, outcome, h('.tools', save, test))), card('Models on offer', models)));
  draw();
}
