import type { Finding, VendorFinding } from '../../../base/finding';
import { withoutUndefined } from '../../../base/values';
import type { VendorFindings } from '../../../review/consensus/consensus';
import { jobsIn } from '../../model/batches';
import { landings, type RunState } from '../../model/state';

/* Whose finding it is, when one review reads several jobs. One with no job stays the whole panel's. */

/** The reviewer's word counts if it names a job under review. Otherwise the file's last writer has it. */
export function withOwners(state: RunState, panel: string, findings: VendorFinding[]): VendorFinding[] {
  const jobs = jobsIn(state, panel);
  const isFinal = state.integrations.has(panel);
  const landed = jobs.length > 0 && findings.length > 0 ? landings(state) : [];
  const writers = landed.filter((it) => jobs.includes(it.job));
  const ownerOf = ({ job = '', criterion, type, file_path = '' }: VendorFinding) => {
    if (criterion !== undefined) return undefined;
    if (jobs.includes(job)) return job;
    if (landed.length === 1) return jobs[0];
    // Either side of a mismatch may have to change, so its fix needs the scope of all jobs.
    if (isFinal && type === 'contract_mismatch') return undefined;
    return writers.findLast((it) => it.files.includes(file_path))?.job;
  };
  return findings.map((it) => withoutUndefined({ ...it, job: ownerOf(it) }));
}

export function withMembersOwner(finding: Finding, sources: readonly VendorFindings[]): Finding {
  const job = finding.members
    .map(({ file, index }) => sources.find((it) => it.file === file)?.findings[index]?.job)
    .find(Boolean);
  return job && finding.criterion === undefined ? { ...finding, job } : finding;
}
