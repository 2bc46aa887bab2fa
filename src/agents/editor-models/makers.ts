/** Who trained a model, whoever serves it. */
export interface Maker {
  title: string;
  /** What agents and users call it as a `vendor`. The first is what its models in the editor are counted under. */
  vendors: [string, ...string[]];
  models: RegExp;
}

const MAKERS: Maker[] = [
  { title: 'Anthropic', vendors: ['claude', 'anthropic'], models: /\b(claude|opus|sonnet|haiku)(?![a-z])/ },
  {
    title: 'OpenAI',
    vendors: ['openai', 'codex'],
    models: /\b((chat)?gpt ?([3-9](?!all)|oss)|codex\b)|^o[1-9]\b/,
  },
  { title: 'Google', vendors: ['gemini', 'google'], models: /\b(gemini|(code)?gemma)(?![a-z])/ },
  { title: 'xAI', vendors: ['grok', 'xai'], models: /\bgrok(?![a-z])/ },
  { title: 'Alibaba', vendors: ['qwen', 'alibaba'], models: /\b(qwen|qwq)(?![a-z])/ },
  { title: 'Mistral', vendors: ['mistral', 'vibe'], models: /\b(mi[sx]|codes|devs|magis)tral(?![a-z])/ },
  { title: 'Moonshot', vendors: ['kimi', 'moonshot'], models: /\bkimi(?![a-z])/ },
  { title: 'DeepSeek', vendors: ['deepseek'], models: /\bdeepseek(?![a-z])/ },
  { title: 'Meta', vendors: ['llama', 'meta'], models: /\b(code)?llama(?![a-z])/ },
  { title: 'Zhipu', vendors: ['glm', 'zhipu'], models: /\bglm(?![a-z])/ },
];

/** A router such as Copilot's Auto shows the family of one model, and may answer with any other. */
const ROUTER = /\b(auto|router)\b/;

/** What stands before a slash says where a model is served. */
const wordsOf = (label: string) =>
  label
    .toLowerCase()
    .replace(/.*\//, '')
    .replace(/[_.:-]+/g, ' ');

const makersIn = (...labels: string[]) =>
  MAKERS.filter(({ models }) => labels.some((label) => models.test(wordsOf(label))));

/** Undefined unless its id or family names a maker, and nothing names another. Its name is only a caption. */
export function makerOf({
  id,
  family,
  name,
}: {
  id: string;
  family: string;
  name: string;
}): Maker | undefined {
  if ([id, family, name].some((label) => ROUTER.test(wordsOf(label)))) return undefined;
  return makersIn(id, family, name).length === 1 ? makersIn(id, family)[0] : undefined;
}

/** Whether an agent runs this maker's models, by its vendor, its kind or the model that it is set to. */
export const isMadeBy = (
  maker: Maker,
  { vendor, kind }: { vendor: string; kind: string },
  model = '',
): boolean =>
  [vendor.toLowerCase(), kind].some((it) => maker.vendors.includes(it)) || makersIn(model).includes(maker);
