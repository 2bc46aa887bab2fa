import { oneLine } from '../../base/text';

const SENTENCE_END = /(?<=[.!?]\s|\n)/;
/** A shorter piece is more likely code, or an abbreviation, than a sentence. */
const LEAST_SENTENCE = 12;

/** Gives a function that takes out of a text the sentences that it has been given before, or that are in `shown`. */
export function withoutRepeats(shown = ''): (text: string) => string {
  const seen = new Set<string>();
  const keyOf = (text: string) => oneLine(text).replace(/[.!?]$/, '');
  const strip = (text: string) => {
    const whole = keyOf(text);
    if (seen.has(whole)) return '';
    const sentences = text.split(SENTENCE_END).map((words) => ({ words, key: keyOf(words) }));
    const rest = sentences.filter(({ key }) => key.length < LEAST_SENTENCE || !seen.has(key));
    for (const { key } of [{ key: whole }, ...sentences]) seen.add(key);
    return rest
      .map((it) => it.words)
      .join('')
      .trim();
  };
  strip(shown);
  return strip;
}
