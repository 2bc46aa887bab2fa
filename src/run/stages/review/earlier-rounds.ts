import { gravity, memberKey, vendorsOf, type Finding, type Vote } from '../../../base/finding';
import type { VendorFindings } from '../../../review/consensus/consensus';
import { matchEarlier } from '../../../review/consensus/earlier-findings';
import { isAdded } from '../../model/spec';
import { landings, panelOf, type RunState } from '../../model/state';
import { closedFindings, runFindings } from '../../model/findings';

/* What earlier rounds of review say about the findings of this one. */

export function dismissalsOf(state: RunState): { finding: Finding; reason: string }[] {
  const own = closedFindings(state).flatMap((finding) =>
    finding.dismissal === undefined ? [] : { finding, reason: finding.dismissal },
  );
  return [...own, ...(state.spec?.review?.dismissed ?? [])];
}

/** Each vendor's words are matched by themselves: the merge is too loose to close a finding by. */
export function carriedDismissals(
  state: RunState,
  sources: VendorFindings[],
  merged: Finding[],
): [string, string][] | undefined {
  const dismissals = dismissalsOf(state);
  if (dismissals.length === 0) return undefined;
  const dismissed = dismissals.map((it) => it.finding);
  const carried = sources.flatMap(({ file, findings }) => {
    const own = merged.flatMap((finding) =>
      finding.members
        .filter((it) => it.file === file)
        .map((member): Finding => {
          const { criticality } = findings[member.index] ?? finding;
          return { ...finding, criticality, description: member.description, members: [member] };
        }),
    );
    const matches = matchEarlier(dismissed, own);
    return own.flatMap((finding, at) => {
      const earlier = dismissals[matches[at] ?? -1];
      const holds = earlier && gravity(finding) <= gravity(earlier.finding);
      return holds ? finding.members.map((it): [string, string] => [memberKey(it), earlier.reason]) : [];
    });
  });
  // A vendor who would merge the code as it is agrees with the dismissal, in whatever words.
  const reasons = new Map(carried);
  for (const { members } of merged) {
    const reason = members.map((it) => reasons.get(memberKey(it))).find(Boolean);
    for (const it of members) if (reason && it.disposition === 'accept') reasons.set(memberKey(it), reason);
  }
  return [...reasons];
}

const everyFinding = (state: RunState) => [...runFindings(state), ...closedFindings(state)];

/** What the reviewers of this job are asked about. A criterion is judged by the integration pass. */
export function findingsToFix(state: RunState, id: string): Finding[] {
  const job = state.manifest.jobs.find((it) => it.id === id);
  const keys = new Set(job && isAdded(job) ? job.mends : []);
  if (keys.size === 0) return [];
  return everyFinding(state)
    .filter((it) => it.criterion === undefined && it.dismissal === undefined)
    .filter((it) => it.members.some((member) => keys.has(memberKey(member))))
    .sort((a, b) => a.id.localeCompare(b.id));
}

/** A fault that was sent to a fix and is reported again in later code must be fixed, whoever disagrees this time. */
export function carriedVotes(state: RunState, id: string, merged: Finding[]): [string, Vote[]][] | undefined {
  const sent = everyFinding(state).filter((it) => it.fix && it.fix !== id && it.dismissal === undefined);
  if (sent.length === 0) return undefined;
  const before = new Set(landings(state).map((it) => it.job));
  for (const { job } of landings(state, panelOf(state, id).landed?.commit)) before.delete(job);
  const mended = sent.filter((it) => it.criterion === undefined && before.has(it.fix ?? ''));
  const matches = matchEarlier(mended, merged);
  return merged.flatMap((finding, at) => {
    const fix = finding.disposition === 'accept' ? undefined : mended[matches[at] ?? -1]?.fix;
    if (fix === undefined) return [];
    const reason = `It was sent to ${fix}, and is reported again.`;
    const votes = vendorsOf(finding).map((vendor) => ({ vendor, upheld: true, reason, after_fix: fix }));
    return finding.members.map((it): [string, Vote[]] => [memberKey(it), votes]);
  });
}
