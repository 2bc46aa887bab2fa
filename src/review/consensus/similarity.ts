import path from 'node:path';
import type { LineRange, VendorFinding } from '../../base/finding';
import { endsWithPath, linesBetween, tidyPath, withoutDiffPrefix } from '../answers/locations';
import { missingTestsOf, sameTestsScore, type MissingTests } from './missing-tests';
import { compareKinds, defectKinds, numbering, withTermVectors, type TermVector } from './terms';

/** One finding, and where it came from. */
export interface Claim {
  vendor: string;
  voter: string;
  file: string;
  index: number;
  finding: VendorFinding;
  /** Files on which its vendor has no vote. */
  ineligible?: readonly string[];
}

/** What is compared of a claim. Texts are numbered, because millions of pairs are compared. */
export interface Profile extends TermVector {
  claim: Claim;
  voter: number;
  wording: number;
  /** 0 without a file. */
  fileName: number;
  path: string;
  lines: LineRange | undefined;
  span: number;
  /** The finding quotes its code, so its lines are no estimate. */
  exact: boolean;
  kinds: number;
  remark: boolean;
  praise: boolean;
  missingTests: MissingTests | undefined;
}

const PLACE_BONUS = {
  'same-lines': 0.1,
  'same-file': 0.05,
  unknown: 0,
  'other-lines': 0.05,
  'other-file': 0,
};

/** By how many lines a reviewer who counts them may be off. */
const LINE_SLACK = 3;
const OWN_LINE_SLACK = 1;
const PENALTY_PER_LINE = 0.05;
/** A range up to this long points at a statement or a small function. */
const NARROW_LINES = 15;
/** A range longer than this says no more than the file's name. */
const WIDE_LINES = 80;
/** The terms of a sentence or two. */
export const SHORT_TEXT = 16;
/** Further on, a long text touches on every kind. */
const KIND_CHARACTERS = 300;
const SAME_SPOT_BONUS = 0.25;
const SAME_KIND_BONUS = 0.4;
/** The most that a shared file can add to a cosine. Outside one file, nothing is added. */
export const LARGEST_BONUS = SAME_KIND_BONUS;
const OTHER_KIND_FACTOR = 0.4;
/** About this many rare terms must be shared to join two places. "Missing null check" fits any number of them. */
const TERMS_TO_JOIN_PLACES = 6;
/** One sentence at two places reports two occurrences. */
const VERBATIM = 0.9;
/** One vendor's two findings that are more alike than this follow a pattern, and report two occurrences. */
const SAME_PATTERN = 0.6;
/** A vendor that files two findings mostly means two. */
const REPEAT_PENALTY = 0.3;
/** What a reviewer accepts is often a remark on the code at large, which shares words with any defect in it. */
const REMARK_PENALTY = 0.05;
/** "The loader now works" is about the same code as a defect in the loader, and is no report of it. */
const PRAISE_PENALTY = 0.2;
const PRAISE =
  /\b(fixed|resolved|correctly|properly|successfully|(is|are) now|now works|well done|positive)\b/i;

const plainPath = (spelled: string) => withoutDiffPrefix(tidyPath(spelled));

/** The path of a finding that was placed on a commit is exact. Any other may be spelled in several ways. */
export function isSameFile(one: string, other: string, { line_resolution }: VendorFinding): boolean {
  if (line_resolution !== undefined) return one === other;
  const [a, b] = [plainPath(one), plainPath(other)];
  return endsWithPath(a, b) || endsWithPath(b, a);
}

export function profilesOf(claims: readonly Claim[]): Profile[] {
  const numbered = numbering();
  return withTermVectors(claims).map(([claim, { terms, weights, length, size }]) => {
    const { description, disposition, file_path, reported_path, line_range, existing_code } = claim.finding;
    const spelled = file_path ?? reported_path;
    const placed = claim.finding.line_resolution !== undefined;
    const file = spelled && !placed ? plainPath(spelled) : (spelled ?? '');
    return {
      claim,
      terms,
      weights,
      length,
      size,
      voter: numbered(claim.voter),
      wording: numbered(description),
      fileName: numbered(path.posix.basename(file)),
      path: file,
      lines: line_range,
      span: line_range ? line_range.end - line_range.start + 1 : Infinity,
      exact: existing_code !== undefined,
      kinds: defectKinds(description.slice(0, KIND_CHARACTERS)),
      remark: disposition === 'accept',
      praise: disposition === 'accept' && PRAISE.test(description),
      missingTests: missingTestsOf(claim.finding),
    };
  });
}

function proximity(a: Profile, b: Profile): keyof typeof PLACE_BONUS {
  if (!a.fileName || !b.fileName) return 'unknown';
  if (a.fileName !== b.fileName) return 'other-file';
  if (a.path !== b.path && !endsWithPath(a.path, b.path) && !endsWithPath(b.path, a.path))
    return 'other-file';
  if (!a.lines || !b.lines) return 'same-file';
  const slack = a.voter === b.voter ? OWN_LINE_SLACK : LINE_SLACK;
  if (linesBetween(a.lines, b.lines) > (a.exact && b.exact ? 0 : slack)) return 'other-lines';
  return Math.max(a.span, b.span) > WIDE_LINES ? 'same-file' : 'same-lines';
}

/** Short reports on the same few lines have too few words to overlap, so the kind of defect decides. */
function onOneSpot(a: Profile, b: Profile, cosine: number): number {
  const kinds = compareKinds(a.kinds, b.kinds);
  if (kinds === 'different') return cosine * OTHER_KIND_FACTOR;
  const distance = a.lines && b.lines ? linesBetween(a.lines, b.lines) : 0;
  return cosine + (kinds === 'same' ? SAME_KIND_BONUS : SAME_SPOT_BONUS) - distance * PENALTY_PER_LINE;
}

/**
 * How much speaks for two claims being one defect: the cosine of their words, adjusted for where they point.
 * -Infinity keeps them out of one group, so that a place a vendor named is not merged away by that vendor's other one.
 */
export function similarity(a: Profile, b: Profile, dot: number): number {
  const score = byWordsAndPlace(a, b, dot);
  if (a.voter === b.voter || !a.missingTests || !b.missingTests) return score;
  return Math.max(score, sameTestsScore(a.missingTests, b.missingTests));
}

function byWordsAndPlace(a: Profile, b: Profile, dot: number): number {
  const place = proximity(a, b);
  const cosine = dot && dot / (a.length * b.length);
  if (place === 'other-lines' || place === 'other-file') {
    if (a.voter === b.voter) return -Infinity;
    if (dot < TERMS_TO_JOIN_PLACES || Math.max(a.size, b.size) <= SHORT_TEXT || cosine > VERBATIM) return 0;
  } else if (a.wording === b.wording) return 1;

  const oneSpot =
    place === 'same-lines' &&
    Math.min(a.size, b.size) <= SHORT_TEXT &&
    Math.max(a.span, b.span) <= NARROW_LINES;
  // Away from a shared line, a word or two in common is chance, however short the texts.
  const words = place === 'same-lines' ? cosine : cosine * Math.min(1, dot / 3);
  const score = oneSpot
    ? onOneSpot(a, b, cosine)
    : words + PLACE_BONUS[place] - (a.remark || b.remark ? REMARK_PENALTY : 0);
  return score - (a.voter === b.voter ? REPEAT_PENALTY : 0) - (a.praise === b.praise ? 0 : PRAISE_PENALTY);
}

/** One vendor's two full reports on one subject, such as a cause and its symptom. Only another vendor can join them. */
export function mayBeTwoSides(a: Profile, b: Profile, dot: number): boolean {
  if (a.voter !== b.voter || Math.min(a.size, b.size) <= SHORT_TEXT) return false;
  return dot >= TERMS_TO_JOIN_PLACES && dot <= SAME_PATTERN * a.length * b.length;
}
