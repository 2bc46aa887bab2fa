import { setTimeout as sleep } from 'node:timers/promises';
import type { VendorFinding } from '../../../base/finding';
import { mergeFindings } from '../../../review/consensus/consensus';
import type { RunContext } from '../../jobs/context';
import { removedBy, type Panel } from '../../model/panel';
import { judgesOf } from '../../model/spec';

/** A finding is held back no longer than this to save its fact-check. */
const PATIENCE_MS = 2 * 60_000;
const NAP_MS = 50;

/** The indexes of a reviewer's findings that another vendor reports too, once those still reading have answered. */
export async function foundByOthers(
  { state, signal }: RunContext,
  panel: Panel,
  { reviewer, findings, packets }: { reviewer: string; findings: readonly VendorFinding[]; packets: number },
): Promise<Set<number>> {
  const isReading = ({ name }: { name: string }) =>
    name !== reviewer &&
    panel.reviews.get(name) === 'running' &&
    (panel.answers.get(name)?.length ?? 0) < packets;
  const until = Date.now() + PATIENCE_MS;
  while (judgesOf(state.spec).some(isReading) && Date.now() < until && !signal.aborted) await sleep(NAP_MS);

  const sources = [...panel.vendors].map(([file, vendor]) => {
    const review = panel.reviews.get(file) ?? 'running';
    if (file === reviewer) return { vendor, file, findings };
    if (review !== 'running') return { vendor, file, findings: review.findings, removed: removedBy(review) };
    return { vendor, file, findings: panel.answers.get(file)?.flatMap((it) => it.findings) ?? [] };
  });
  const shared = mergeFindings(sources).filter((it) => it.status !== 'unconfirmed');
  return new Set(shared.flatMap((it) => it.members).flatMap((it) => (it.file === reviewer ? it.index : [])));
}
