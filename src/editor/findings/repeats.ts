import { oneLine } from '../../base/text';

const SENTENCE_END = /(?<=[.!?]\s|\n)/;
/** A shorter piece is more likely code, or an abbreviation, than a sentence. */
const LEAST_SENTENCE = 12;

/** Gives a function that takes out of a text the sentences that it has been given before, or that are in `shown`. */
export function withoutRepeats(shown = ''): (text: string) => string {
  const seen = new Set<string>();
  const keyOf = (text: string) => oneLine(text).replace(/[.!?]$/, '');
  const strip = (text: string) => {
    const sentences = text.split(SENTENCE_END);
    const isNew = (it: string) => keyOf(it).length < LEAST_SENTENCE || !seen.has(keyOf(it));
    const rest = seen.has(keyOf(text)) ? '' : sentences.filter(isNew).join('').trim();
    for (const it of [text, ...sentences]) seen.add(keyOf(it));
    return rest;
  };
  strip(shown);
  return strip;
}
