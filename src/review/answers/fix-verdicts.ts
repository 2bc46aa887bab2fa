import { gravity, memberKey, type Finding, type VendorFinding } from '../../base/finding';
import { fenceUntrusted, paragraphs } from '../../base/text';
import { matchEarlier } from '../consensus/earlier-findings';
import { entriesOf, itemMeantBy, textOf, yesOrNo, type Fields } from './fields';

/* The review of a fix says, of each finding that the fix was for, whether it is gone. */

export interface FixVerdict {
  /** The vendors' findings that it is about, as `memberKey` names them. */
  members: string[];
  fixed: boolean;
  evidence: string;
  /** The index of this reviewer's finding that only reports the same fault again. */
  repeat?: number;
}

const membersOf = (finding: Finding) => finding.members.map(memberKey);

export const isAbout = ({ members }: FixVerdict, finding: Finding): boolean =>
  finding.members.some((it) => members.includes(memberKey(it)));

export function fixQuestion(toFix: readonly Finding[]): string {
  const listed = toFix.map(({ file_path, reported_path, members }, at) => {
    const words = [file_path ?? reported_path, ...new Set(members.map((it) => it.description))];
    return paragraphs(`### Finding ${at + 1}`, fenceUntrusted(paragraphs(...words)));
  });
  return paragraphs('## The findings that this change is to fix', ...listed);
}

export const FIXES_FORMAT = `Also give "fixes", a list that says of every finding that this change is to fix whether its fault is gone. Judge the code in your working folder. A comment, a suppression or a weakened test fixes nothing. Do not repeat these under "findings". An entry has:

- id: the finding's number
- evidence: the code that removes the fault, with path:line, or what is still wrong
- fixed: true or false`;

/** A "fixed" lets a finding through, so it counts only with evidence. */
export function readFixVerdicts(objects: readonly Fields[], toFix: readonly Finding[]): FixVerdict[] {
  return entriesOf(objects, 'fixes').flatMap((entry) => {
    const finding = toFix[itemMeantBy(entry) ?? -1];
    const fixed = yesOrNo(entry, 'fixed');
    const evidence =
      textOf(entry, 'evidence', 'reason')?.trim() ?? (fixed ? undefined : 'No reason was given.');
    return finding && fixed !== undefined && evidence ? { members: membersOf(finding), fixed, evidence } : [];
  });
}

interface Heard {
  /** What the reviewer said outright. */
  given: readonly FixVerdict[];
  /** Its findings. One that the fact-check removed leaves a gap. */
  findings: readonly (VendorFinding | undefined)[];
  /** The user has settled these, so reporting one again says nothing of the fix. */
  dismissed?: readonly Finding[];
  /** Whether reporting nothing against a fix means that it worked. */
  silenceApproves: boolean;
}

/**
 * One reviewer's last word on each finding. Reporting a fault again outweighs a "fixed". With no word outright,
 * whatever it wants changed counts against the findings of that file, or against all if the file has none.
 */
export function settleFixes(
  toFix: readonly Finding[],
  { given, findings, dismissed = [], silenceApproves }: Heard,
): FixVerdict[] {
  const reported = findings.flatMap((it, index) => (it ? { ...it, index } : []));
  const matches = matchEarlier(
    [...toFix, ...dismissed],
    reported.map((it) => ({
      ...it,
      status: 'unconfirmed',
      file_path: it.file_path ?? null,
      line_range: it.line_range ?? null,
      members: [],
    })),
  );
  const files = new Set(toFix.map((it) => it.file_path));
  return toFix.flatMap((finding, at): FixVerdict | [] => {
    const members = membersOf(finding);
    const again = reported[matches.indexOf(at)];
    if (again) {
      const repeat = gravity(again) <= gravity(finding) ? again.index : undefined;
      return { members, fixed: false, evidence: again.description, repeat };
    }
    const own = given.filter((it) => isAbout(it, finding));
    const said = own.find((it) => !it.fixed) ?? own[0];
    if (said || !silenceApproves) return said ?? [];
    const objection = reported.find(
      ({ disposition, file_path }, n) =>
        disposition !== 'accept' &&
        matches[n] === undefined &&
        (file_path === undefined || file_path === finding.file_path || !files.has(file_path)),
    );
    const evidence = objection?.description ?? 'Nothing was reported against the fix.';
    return { members, fixed: !objection, evidence };
  });
}
