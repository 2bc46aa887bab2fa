import { readsPrompts } from '../../../agents/backends';
import { canReviewWithShell } from '../../../agents/call';
import type { AskAgent } from '../../../base/agent-call';
import { messageOf } from '../../../base/errors';
import type { VendorFinding } from '../../../base/finding';
import type { CiReport } from '../../../github/ci';
import { mergeFindings } from '../../../review/consensus/consensus';
import { factCheck } from '../../../review/checks/fact-check';
import { settleFixes } from '../../../review/answers/fix-verdicts';
import { buildPackets, type BuiltPackets } from '../../../review/packets/packets';
import { reviewChange } from '../../../review/reviewer';
import { finishedReviews, removedBy, type Panel, type ReviewResult } from '../../model/panel';
import { findingsFile } from '../../store/review-record';
import { judgesOf } from '../../model/spec';
import { panelOf, type DispatchedState, type RunState } from '../../model/state';
import { reviewCall } from '../../store/run';
import { askReadOnly, deferIfWorthIt, type Caller } from '../../jobs/ask';
import { ciOn } from '../ci';
import type { RunContext } from '../../jobs/context';
import { carriedDismissals, carriedVotes, dismissalsOf, findingsToFix } from './earlier-rounds';
import { foundByOthers } from './agreement';
import { inFittingPackets } from './fitting';
import { withMembersOwner, withOwners } from './owners';
import { subjectOf } from './subject';
import { excusedSecrets, withoutSecrets } from '../../jobs/secrecy';
import type { RunEvent } from '../../model/events';
import type { Turn } from '../../model/stages/stage';

/** One reviewer reads one change. Its answer is journaled with the consensus so far, so findings stream. */
export async function review(
  context: RunContext,
  { panel: job, reviewer: backend, account }: Turn & { panel: string },
) {
  const caller = { account, job, call: reviewCall(backend.name), backend };
  const { result, failure } = await askReviewer(context, caller).catch((error: unknown) => ({
    result: { findings: [], error: messageOf(error) },
    failure: undefined,
  }));
  // Its answers are saved, so the next runner only has the fact-check to repeat.
  if (context.signal.aborted) return undefined;
  if (result.error !== undefined && deferIfWorthIt(context, caller, failure))
    return { type: 'review-deferred' as const, job, reviewer: backend.name };
  // Another reviewer of this change may finish first.
  return () => withConsensus(context.state, caller, result);
}

function withConsensus(state: RunState, caller: Caller, result: ReviewResult): RunEvent {
  const [job, reviewer] = [caller.job, caller.backend.name];
  const panel = panelOf(state, job);
  const own: ReviewResult = {
    ...result,
    findings: withOwners(state, job, withKept(panel, reviewer, result.findings)),
  };
  own.fixes = fixVerdicts(state, caller, own);
  const kept = [...panel.kept].map(([name, findings]): [string, ReviewResult] => [name, { findings }]);
  const sources = [
    ...new Map<string, ReviewResult>([...kept, ...finishedReviews(panel), [reviewer, own]]),
  ].map(([name, it]) => ({
    vendor: panel.vendors.get(name) ?? name,
    file: findingsFile(job, name),
    findings: it.findings,
    removed: removedBy(it),
    ineligible: it.ineligible,
  }));
  const merged = mergeFindings(sources).map((it) => withMembersOwner(it, sources));
  return {
    type: 'review-finished',
    job,
    reviewer,
    ...own,
    merged,
    carried: carriedDismissals(state, sources, merged),
    votes: carriedVotes(state, job, merged),
  };
}

/** A script may answer with findings alone. A tool that reads no prompt approves only where nobody can be asked. */
function fixVerdicts(state: RunState, { job, backend }: Caller, result: ReviewResult) {
  const toFix = findingsToFix(state, job);
  if (toFix.length === 0) return undefined;
  const removed = new Set(removedBy(result));
  return settleFixes(toFix, {
    given: result.fixes ?? [],
    findings: result.findings.map((it, index) => (removed.has(index) ? undefined : it)),
    dismissed: dismissalsOf(state).map((it) => it.finding),
    silenceApproves:
      result.error === undefined && (readsPrompts(backend) || judgesOf(state.spec).length === 0),
  });
}

/** The earlier ones keep their places, by which decisions name them. */
function withKept({ kept }: Panel, reviewer: string, findings: VendorFinding[]): VendorFinding[] {
  const earlier = kept.get(reviewer) ?? [];
  const keyOf = (it: VendorFinding) => JSON.stringify([it.file_path, it.line_range, it.description]);
  const known = new Set(earlier.map(keyOf));
  return [...earlier, ...findings.filter((it) => !known.has(keyOf(it)))];
}

const briefings = new WeakMap<Panel, Promise<CiReport>>();

/** CI is read once for a panel, so all its reviewers get the same note. */
async function briefing({ state, append, signal }: RunContext, job: string): Promise<CiReport> {
  const panel = panelOf(state, job);
  if (panel.ci) return panel.ci;
  const read = async () => {
    const ci = await ciOn(state, panel.landed?.commit ?? '', signal);
    signal.throwIfAborted();
    append({ type: 'review-briefed', job, ci });
    return ci;
  };
  const reading = briefings.get(panel) ?? read();
  briefings.set(panel, reading);
  return reading;
}

/**
 * One reviewer of the final review runs the result, by preference one that the run's jobs already give a shell.
 * None does where a secret has landed, since a shell could get the unmasked commit from git.
 */
function runsResult(state: DispatchedState, { job, backend }: Caller): boolean {
  const { spec, integrations } = state;
  if (!spec.review?.runResult || !integrations.has(job) || spec.change || excusedSecrets(state).length > 0)
    return false;
  const able = judgesOf(spec).filter(canReviewWithShell);
  const builder = able.find(({ name }) => spec.assignments.some((it) => it.backend === name));
  return (builder ?? able[0])?.name === backend.name;
}

async function askReviewer(context: RunContext, caller: Caller) {
  const { run, state, append } = context;
  const { job, backend } = caller;
  const panel = panelOf(state, job);
  const subject = await withoutSecrets(
    run.repo,
    state,
    subjectOf(run.repo, state, job, await briefing(context, job)),
  );
  const usual = await buildPackets(subject);
  const { metadata } = usual;
  if (panel.packets?.sha256 !== metadata.sha256) append({ type: 'review-packed', job, metadata });
  if (usual.packets.length === 0) return { result: { findings: [], unread: true }, failure: undefined };
  const read = async (
    built: BuiltPackets,
    ask: AskAgent,
    askCheaply: AskAgent,
    askWithShell?: AskAgent,
  ): Promise<ReviewResult> => {
    const result = await reviewChange(subject, built, ask, {
      saved: panel.answers.get(backend.name),
      onPacket: (part) => append({ type: 'review-answered', job, reviewer: backend.name, part }),
      findingsOnly: backend.kind === 'command',
      wholeRange: !readsPrompts(backend),
      askWithShell,
    });
    if (result.error !== undefined || !state.spec.review?.factCheck || !readsPrompts(backend)) return result;
    const findings = withKept(panel, backend.name, result.findings);
    const shared = () =>
      foundByOthers(context, panel, { reviewer: backend.name, findings, packets: built.packets.length });
    return { ...result, findings, factCheck: await factCheck(subject, built, findings, askCheaply, shared) };
  };
  const trial = runsResult(state, caller);
  return inFittingPackets(backend, subject, usual, (built) =>
    askReadOnly(context, caller, subject.commit, (...askers) => read(built, ...askers), { trial }),
  );
}
