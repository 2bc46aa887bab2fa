import type { Finding } from '../../base/finding';
import { addToList } from '../../base/values';
import { SHORT_TEXT } from './similarity';
import { compareKinds, defectKinds, dotProduct, withTermVectors, type TermVector } from './terms';

/** Far above the merge's threshold, and a shared place adds nothing to it. */
const SAME_DEFECT = 0.55;
/** So few terms, as in "missing null check", fit many places in a file, and only a near one is the same. */
const VAGUE_TEXT = 3;
const VAGUE_DRIFT = 30;
const LINE_NUMBERS = /(?:(?<=\.\w{1,10}):|\blines? |\bL)\d+(?:[-–:]\d+)?/gi;
const IDENTIFIER = /\b(?:[a-z]+[A-Z]\w*|\w+_\w+|\w+(?=\(\)))/g;
/** The subject is named early. */
const OPENING_CHARACTERS = 120;

/** One reviewer's words for one of the findings. */
interface Account extends TermVector {
  owner: Finding;
  index: number;
  text: string;
  subjects: string[];
  kinds: number;
}

const placeOf = ({ criterion, file_path, reported_path }: Finding) =>
  criterion === undefined ? `file ${file_path ?? reported_path ?? ''}` : `criterion ${criterion}`;

const drift = (a: Finding, b: Finding) =>
  a.line_range && b.line_range ? Math.abs(a.line_range.start - b.line_range.start) : 0;

function accountsOf(findings: readonly Finding[]): Account[] {
  const items = findings.flatMap((owner, index) =>
    [...new Set([owner, ...owner.members].map((it) => it.description))].map((words) => ({
      owner,
      index,
      finding: { description: words.replace(LINE_NUMBERS, '') },
    })),
  );
  return withTermVectors(items).map(([{ owner, index, finding }, vector]) => {
    const text = finding.description;
    const subjects = text.slice(0, OPENING_CHARACTERS).match(IDENTIFIER) ?? [];
    return { ...vector, owner, index, text, subjects, kinds: defectKinds(text) };
  });
}

const namesAnother = (a: Account, b: Account) => a.subjects.some((name) => !b.text.includes(name));
const saysNoMore = (a: Account, b: Account) => a.terms.every((term) => b.terms.includes(term));

/** 0 unless the two surely tell of one defect. */
function likeness(a: Account, b: Account): number {
  if (a.owner.criterion !== undefined) return 1;
  const size = Math.min(a.size, b.size);
  if (size <= VAGUE_TEXT && drift(a.owner, b.owner) > VAGUE_DRIFT) return 0;
  if (a.text === b.text) return 1;
  const cosine = dotProduct(a, b) / (a.length * b.length || 1);
  if (cosine < SAME_DEFECT || compareKinds(a.kinds, b.kinds) === 'different') return 0;
  // One word in another's place makes another defect: in a short text any word, in a long one a name.
  const swapped =
    size <= SHORT_TEXT ? !saysNoMore(a, b) && !saysNoMore(b, a) : namesAnother(a, b) && namesAnother(b, a);
  return swapped ? 0 : cosine;
}

/**
 * For each fresh finding, the index of the earlier one that reports the same defect in the same file.
 * An earlier finding answers for one fresh finding at most, so a new occurrence of its defect stays new.
 */
export function matchEarlier(earlier: readonly Finding[], fresh: readonly Finding[]): (number | undefined)[] {
  const before = new Map<string, Account[]>();
  const pairs = accountsOf([...earlier, ...fresh]).flatMap((account) => {
    const place = placeOf(account.owner);
    const candidates = before.get(place) ?? [];
    if (account.index < earlier.length) {
      addToList(before, place, account);
      return [];
    }
    return candidates
      .map((old) => ({ old, account, score: likeness(old, account), moved: drift(old.owner, account.owner) }))
      .filter(({ score }) => score > 0);
  });

  const matches = fresh.map((): number | undefined => undefined);
  const taken = new Set<number>();
  for (const { old, account } of pairs.sort((a, b) => b.score - a.score || a.moved - b.moved)) {
    if (taken.has(old.index) || taken.has(account.index)) continue;
    taken.add(old.index).add(account.index);
    matches[account.index - earlier.length] = old.index;
  }
  return matches;
}
