import { gravity, memberKey, vendorsOf, type Finding, type Vote } from '../../base/finding';
import type { VendorFindings } from '../../review/consensus';
import { matchEarlier } from '../../review/earlier-findings';
import { isAdded } from '../journal/spec';
import type { RunState } from '../journal/state';
import { closedFindings } from '../report/findings';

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
  return sources.flatMap(({ file, findings }) => {
    const own = merged.flatMap((finding) =>
      finding.members
        .filter((it) => it.file === file)
        .map((member): Finding => {
          const { criticality } = findings[member.index] ?? finding;
          return { ...finding, criticality, description: member.description, members: [member] };
        }),
    );
    const matches = matchEarlier(
      dismissals.map((it) => it.finding),
      own,
    );
    return own.flatMap((finding, at) => {
      const earlier = dismissals[matches[at] ?? -1];
      const holds = earlier && gravity(finding) <= gravity(earlier.finding);
      return holds ? finding.members.map((it): [string, string] => [memberKey(it), earlier.reason]) : [];
    });
  });
}

/** A confirmed finding that one reviewer still sees after its fix has the word of those who confirmed it. */
export function carriedVotes(state: RunState, id: string, merged: Finding[]): [string, Vote[]][] | undefined {
  const job = state.manifest.jobs.find((it) => it.id === id);
  if (!job || !isAdded(job)) return undefined;
  const mended = closedFindings(state).filter((it) => it.fix === id && it.status === 'confirmed');
  const matches = matchEarlier(mended, merged);
  return merged.flatMap(({ members, disposition }, at) => {
    const earlier = disposition === 'accept' ? undefined : mended[matches[at] ?? -1];
    if (!earlier) return [];
    const votes = vendorsOf(earlier).map((vendor) => ({
      vendor,
      upheld: true,
      reason: 'It was confirmed before this fix.',
    }));
    return members.map((it): [string, Vote[]] => [memberKey(it), votes]);
  });
}
