import { posix } from 'node:path';
import type { VendorFinding } from '../../base/finding';
import { SEVERITY_PREFIX } from '../answers/vendor-finding';
import { termsIn } from './terms';

/*
 * Reports that tests are missing. They share hardly a word, and what is missing has no place: one reviewer names the
 * code, another the test file that ought to exist, a third nothing. So they are compared by what they want tested.
 */

const TESTS = String.raw`(?:(?:a|any|new|unit|automated|accompanying|corresponding) )*test(?:s| files?| suites?| cases| coverage)?\b`;
const NONE = new RegExp(
  [
    String.raw`\b(?:no|zero|missing|lacks?|lack of|without|(?:not|n't) (?:add|have|include|contain)) ${TESTS}(?! (?:fail|pass|ran|runs?|(?:are|is|were|get) (?:run|found|executed|collected))\b)`,
    String.raw`\b${TESTS}.{0,60} (?:(?:is|are) (?:missing|absent)|do(?:es)?(?: not|n't) exist|(?:was|were) (?:not|never) (?:added|written|created))`,
  ].join('|'),
  'i',
);
const UNTESTED = /\buntested\b|(?:not|n't) (?:tested|covered by)/i;
/** With no name for their subject, these speak of the lines that they stand on. */
const OF_ITS_LINES =
  /\b(?:th(?:is|ese) (?!change|pr\b|job|file|module|project|commit|code|feature)\w+|test$)/i;
const OF_ITS_FILE = /\bthis (?:file|module)\b/i;
/** What follows is the reason or the consequence. A dot or colon inside a path ends nothing. */
const CLAUSE_END =
  /[.;:!,](?:\s|$)|\n|\s[-–—]+\s|\s(?:so|although|though|because|which|despite|but|while)\s/i;
/** Up to here, a clause may hold another complaint. */
const ANOTHER_COMPLAINT = /\s(?:and|or)\s/i;
const TEST_PATH = /(?:^|\/)(?:tests?|__tests__|specs?)(?:\/|$)|[._-](?:test|spec)\.\w+$|(?:^|\/)test_[^/]*$/i;
const TEST_AFFIX = /^test_|_(?:test|spec)$|Tests?$/;

/** The words in which any such report is put, and those of a test file's path. */
const FRAME = new Set(
  termsIn(
    `test tests untested spec unit automated new accompanying corresponding suite cases coverage cover exercise verify
    zero lack absent exist include contain adds written created provided present added introduced ship comes change
    changes pr commit job task project repository repo module implementation feature logic behavior behaviour
    whatsoever yet currently entire completely entirely anywhere isn aren doesn don src lib index js ts jsx tsx mjs
    cjs py go rs rb`,
  ),
);

const subjectsIn = (text: string) => termsIn(text).filter((it) => !FRAME.has(it));

export interface MissingTests {
  /** What it wants tested. Empty for "there are no tests". */
  subjects: string[];
  /** The terms of its whole text and of its file's name. */
  mentions: Set<string>;
  /** The terms that name its file, the same for `cart.js` and `test/cart.test.js`. */
  fileTerms: string[];
  /** The code that it stands on. A test file, or one that does not exist, is no such place. */
  place?: string;
}

/** Undefined unless missing tests are the finding's main point. */
export function missingTestsOf(finding: VendorFinding): MissingTests | undefined {
  const { description, file_path, reported_path, line_range } = finding;
  const [clause = ''] = description.replace(SEVERITY_PREFIX, '').split(CLAUSE_END, 1);
  const none = NONE.exec(clause);
  const match = none ?? UNTESTED.exec(clause);
  if (!match || ANOTHER_COMPLAINT.test(clause.slice(0, match.index))) return undefined;
  const fileTerms = subjectsIn(posix.parse(file_path ?? reported_path ?? '').name.replace(TEST_AFFIX, ''));
  const subjects = [...subjectsIn(clause), ...(OF_ITS_FILE.test(clause) ? fileTerms : [])];
  if (line_range && (OF_ITS_LINES.test(clause) || (!none && subjects.length === 0))) return undefined;
  return {
    subjects,
    mentions: new Set([...subjectsIn(description), ...fileTerms]),
    fileTerms,
    place: file_path && !TEST_PATH.test(file_path) ? file_path : undefined,
  };
}

const isAmong = (terms: string[], { mentions }: MissingTests) => terms.every((it) => mentions.has(it));
const namesFile = (a: MissingTests, b: MissingTests) => a.fileTerms.length > 0 && isAmong(a.fileTerms, b);

/** Both lie well above the threshold, and below a match of words. One report joins the nearer of two. */
const OF_ONE_FILE = 0.6;
const OF_ANY_FILE = 0.5;

/** 0 unless both ask for the same tests. */
export function sameTestsScore(a: MissingTests, b: MissingTests): number {
  if (!isAmong(a.subjects, b) && !isAmong(b.subjects, a)) return 0;
  if (a.place && b.place) {
    if (a.place === b.place) return OF_ONE_FILE;
    return a.subjects.length + b.subjects.length === 0 ? OF_ANY_FILE : 0;
  }
  if (namesFile(a, b) || namesFile(b, a)) return OF_ONE_FILE;
  // "No test for empty input" fits any file, so it needs both to be of one, or one to be of none.
  return [a, b].some((it) => !it.place && (it.subjects.length === 0 || it.fileTerms.length === 0))
    ? OF_ANY_FILE
    : 0;
}
