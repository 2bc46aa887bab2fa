import { modelFor, readsPrompts, type Backend } from '../backends';
import type { EditorModel } from './choice';
import { isMadeBy, makerOf, type Maker } from './makers';

/** With less, the instructions and the task leave next to no room for a diff. */
export const LEAST_INPUT_TOKENS = 16_000;

/** Code takes about three characters a token, and two fifths of the limit stay free for what the tools return. */
const PROMPT_CHARS_A_TOKEN = 1.8;

/** The longest prompt for a reviewer, in characters. Agents manage their own context. */
export const promptLimitOf = ({ editorModel }: Backend): number =>
  editorModel ? Math.floor(editorModel.maxInputTokens * PROMPT_CHARS_A_TOKEN) : Infinity;

export const vendorsOf = (reviewers: readonly Backend[]): string[] => [
  ...new Set(reviewers.filter(readsPrompts).map((it) => it.vendor)),
];

/** The vendor under which one of these reviewers has that maker's vote already. */
export const voteOf = (maker: Maker, reviewers: readonly Backend[]): string | undefined =>
  reviewers.find((it) => readsPrompts(it) && isMadeBy(maker, it, modelFor(it, { tier: 'deep' })))?.vendor;

const reviewerFor = (editorModel: EditorModel, vendor: string): Backend => ({
  name: `${editorModel.provider}-${editorModel.id}`.toLowerCase().replace(/[^\w.]+/g, '-'),
  kind: 'editor',
  vendor,
  command: [],
  model: editorModel.name,
  editorModel,
});

/**
 * The reviewers, followed by the editor's models. A model of no known maker could be any other reviewer's twin, so it
 * shares the vote of the only vendor, and is left out where there are several. `heard` are the vendors that have
 * reviewed in this run: an agent that joins it later must not give one of them a second vote under another name.
 */
export function withEditorModels<T extends Backend>(
  agents: readonly T[],
  models: readonly EditorModel[],
  heard: readonly string[] = [],
): { reviewers: (T | Backend)[]; leftOut: EditorModel[] } {
  const reviewers: (T | Backend)[] = agents.map((it) =>
    it.vendor === 'codex' && heard.includes('openai') && !heard.includes('codex')
      ? { ...it, vendor: 'openai' }
      : it,
  );
  for (const model of models) {
    const maker = makerOf(model);
    if (!maker) continue;
    const vendor = voteOf(maker, reviewers) ?? maker.vendors.find((it) => heard.includes(it));
    reviewers.push(reviewerFor(model, vendor ?? maker.vendors[0]));
  }
  const unknown = models.filter((it) => !makerOf(it));
  const [only = 'unknown', ...others] = new Set([...reviewers.map((it) => it.vendor), ...heard]);
  if (others.length > 0) return { reviewers, leftOut: unknown };
  return { reviewers: [...reviewers, ...unknown.map((it) => reviewerFor(it, only))], leftOut: [] };
}
