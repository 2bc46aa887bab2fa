import type { VendorFinding } from '../../base/finding';
import { withoutUndefined } from '../../base/values';
import { failingVerdicts, wordsOf } from './answer';
import { entriesOf, itemMeantBy, textOf, yesOrNo, type Fields } from './fields';
import { readVendorFinding } from './vendor-finding';

export interface CriterionVerdict {
  criterion: string;
  met: boolean;
  evidence: string;
}

/** A verdict, and for an unmet criterion the finding that it becomes. */
export interface Judged extends CriterionVerdict {
  finding?: VendorFinding;
}

/** One verdict for each criterion. Of several, an unmet one stands. */
export function strictest<T extends CriterionVerdict>(verdicts: readonly T[]): T[] {
  const kept = new Map<string, T>();
  for (const verdict of verdicts) {
    if (kept.get(verdict.criterion)?.met !== false) kept.set(verdict.criterion, verdict);
  }
  return [...kept.values()];
}

const asUnmet = (finding: VendorFinding, criterion: string): VendorFinding => ({
  ...finding,
  type: 'spec_gap',
  criticality: finding.criticality === 'critical' ? 'critical' : 'high',
  disposition: 'fix',
  criterion,
});

function criterionOf(entry: Fields, criteria: readonly string[]): string | undefined {
  const text = textOf(entry, 'criterion', 'text') ?? '';
  const spelled = [text, text.replace(/^\d+\.\s/, '')].map(wordsOf);
  const byText = criteria.find((it) => it === text) ?? criteria.find((it) => spelled.includes(wordsOf(it)));
  return byText ?? criteria[itemMeantBy(entry) ?? itemMeantBy({ id: entry.criterion }) ?? -1];
}

/** The verdicts that name their criterion, say met or unmet, and give evidence. */
export function readVerdicts(objects: readonly Fields[], criteria: readonly string[]): Judged[] {
  return entriesOf(objects, 'criteria').flatMap((entry) => {
    const criterion = criterionOf(entry, criteria);
    const met = yesOrNo(entry, 'met', 'verdict', 'status');
    const evidence = textOf(entry, 'evidence', 'reason')?.trim();
    if (criterion === undefined || met === undefined || evidence === undefined) return [];
    const description = `Acceptance criterion not met: ${criterion}\n${evidence}`;
    const finding = met ? undefined : readVendorFinding({ ...entry, description });
    return withoutUndefined({ criterion, met, evidence, finding: finding && asUnmet(finding, criterion) });
  });
}

/**
 * For a reviewer that answers with findings alone. A gap is against the criterion that it quotes, or the only
 * one. Any other stands as a criterion in its own words, since a guess would blame one that may hold. A criterion
 * with no gap against it gets no verdict.
 */
export function verdictsFromFindings(
  reported: readonly VendorFinding[],
  objects: readonly Fields[],
  criteria: readonly string[],
): { findings: VendorFinding[]; judged: Judged[] } {
  const failures = failingVerdicts(objects);
  const said = new Set(reported.map((it) => it.description));
  const failed = new Set(failures.map((it) => it.description));
  const longestFirst = criteria.toSorted((a, b) => b.length - a.length);
  const only = criteria.length === 1 ? criteria[0] : undefined;
  const findings = [...reported, ...failures.filter((it) => !said.has(it.description))].map((finding) => {
    const { type, description } = finding;
    if (type !== 'spec_gap' && !failed.has(description)) return finding;
    const quoted = longestFirst.find((it) => wordsOf(description).includes(wordsOf(it)));
    return asUnmet(finding, quoted ?? only ?? description);
  });
  const judged = findings.flatMap(({ criterion, description }) =>
    criterion === undefined ? [] : { criterion, met: false, evidence: description },
  );
  return { findings, judged };
}
