import { get, latest, post } from '../api.js';
import { fill, h } from '../dom.js';
import { bytes, sentence } from '../format.js';
import { button, card, confirmed, empty, field, form, heading, notice, segments, toast } from '../ui.js';

const services = [['openai', 'OpenAI'], ['anthropic', 'Anthropic'], ['gemini', 'Gemini'], ['custom', 'Another with OpenAI’s API']];

export default async function reviewer(page) {
  let saved = await get('/models/config');
  let settings = structuredClone(saved);
  const [fields, models, outcome] = [h('.stack'), h('.stack'), h('', { 'aria-live': 'polite' })];
  let modelInput;
  let tests = 0; // only the last may show, and only while its settings stand
  const forgetTest = () => { tests++; fill(outcome); };
  fields.addEventListener('input', forgetTest);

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
      modelInput.dispatchEvent(new Event('input', { bubbles: true }));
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
        Object.assign(api, { base_url: '', model: '', api_key: '' }, service.value === saved.api.provider && saved.api, { provider: service.value });
        draw();
        fields.querySelector('select').focus();
      },
    }, services.map(([value, text]) => h('option', { value, selected: value === api.provider }, text)));
    modelInput = bound(api, 'model', { placeholder: 'The service’s default' });
    const [address, key] = [bound(api, 'base_url', { placeholder: api.provider === 'custom' ? 'https://llm.example/v1' : 'The service’s own' }), bound(api, 'api_key', { type: 'password' })];
    const describeKey = () => {
      const applies = api.provider === saved.api.provider && api.base_url.trim() === saved.api.base_url;
      key.placeholder = !saved.api.api_key_set ? '' : applies ? `Saved: ${saved.api.api_key_masked}` : 'Enter the key for this address';
    };
    address.addEventListener('input', describeKey);
    describeKey();
    return [
      field('Service', service),
      field('Base URL', address),
      field('API key', key, 'Kept in a private file, and sent only to the service and base URL that it was entered for.'),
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
    forgetTest();
    fill(models, h('p.muted', 'Asking…'));
    test.disabled = settings.active_provider === 'none';
    listModels();
  }

  const test = button('plain', 'Test', async () => {
    const mine = ++tests;
    fill(outcome, notice('none', 'Asking the model…'));
    const { ok, message } = await post('/models/test', settings).catch((error) => error);
    if (mine === tests) fill(outcome, notice(ok ? 'allow' : 'block', ok ? message : sentence(message)));
  });
  // store saves, and asks the person before anything of theirs is lost.
  async function store(terms) {
    try {
      return await post('/models/config', { ...settings, ...terms });
    } catch (error) {
      if (error.status === 409) {
        const { revision, active_provider: kind, local, api } = await get('/models/config');
        const now = { none: 'no reviewer', local: `Ollama’s ${local.selected_model}`, api: `${api.provider} ${api.model}`.trim() }[kind];
        return await confirmed('Replace the newer settings?', `They were changed after you opened this page, and now name ${now}.`, 'Replace') && store({ ...terms, revision });
      }
      if (error.status !== 412) throw error;
      return await confirmed('Erase the saved key?', 'It is for another service or base URL, and can’t be got back.', 'Erase and save') && store({ ...terms, keep_key: false });
    }
  }
  const save = button('primary', 'Save', async () => {
    const reply = await store({ keep_key: true });
    if (!reply) return;
    toast(reply.message, reply.works ? 'allow' : 'warn');
    saved = await get('/models/config');
    settings = structuredClone(saved);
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
  let failing;
  return ({ problems }) => {
    const now = problems.some((p) => p.about === 'reviewer');
    if (now && !failing && outcome.querySelector('[data-tone=allow]')) forgetTest();
    failing = now;
  };
}
