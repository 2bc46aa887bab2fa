import type { Job } from '../../../plan/manifest';
import { commandsFor } from '../../../plan/verification';
import type { Check, Commands } from '../../attempt/executor';
import type { GateResult } from '../../../gates/gate';
import type { GateName, JobEvent, Violation } from '../../model/events';
import { rechecksOf } from '../../model/rework/rechecks';
import { isDrop, isReadOnly, isRework, isVerification } from '../../model/spec';
import { jobState } from '../../model/state';
import type { Candidate } from '../candidate';
import type { RunContext } from '../context';
import { checkJobContent } from './content';
import { checkJobContracts } from './contracts';
import { checkJobLint } from './lint';
import { runCheck } from './run-check';
import { checkScope } from './scope';
import { checkResolved } from '../sync/merge';

export interface Verdict extends GateResult {
  /** The problems that the user may approve or drop. Without them, a job that cannot fix its problems fails. */
  violations?: Violation[];
  /** Journaled when the gate is passed. */
  notes?: JobEvent[];
}

export interface Gate {
  name: GateName;
  /** Undefined when the gate does not apply. Throws when it cannot run. */
  check: (
    context: RunContext,
    job: Job,
    candidate: Candidate,
    workspace: string,
  ) => Promise<Verdict | undefined>;
  /** It also judges a job that changed nothing. */
  withoutChange?: boolean;
  /** It also judges a drop that git made, which only puts back what was there. */
  onDrop?: boolean;
}

const checkCommands: Gate['check'] = async (context, job, candidate, workspace) => {
  const check = jobCommands(context, job, candidate);
  return check && runCheck(context, job, { ...candidate, workspace, isLast: true }, check);
};

/** A command that is listed twice keeps its first place, and the terms on which it was first listed. */
function eachOnce(steps: Commands['commands']): Commands['commands'] {
  const keys = steps.map((it) => JSON.stringify({ ...it, passedOn: undefined }));
  return steps.filter((_, at) => keys.indexOf(keys[at] ?? '') === at);
}

function jobCommands({ state }: RunContext, job: Job, { base, files }: Candidate): Check | undefined {
  const changed = files.map((file) => file.path);
  const own = isReadOnly(job) || isVerification(job) ? (job.verify ?? []) : [];
  const steps = (changed.length > 0 ? commandsFor(state.manifest, job, changed) : own).map((step) => ({
    ...step,
    timeoutSec: job.verify?.includes(step) ? job.timeout_sec : state.manifest.test_contract?.timeout_s,
    passedOn: isDrop(job) ? base : undefined,
  }));
  const again = changed.length > 0 ? rechecksOf(state, job, base) : [];
  // A late job's own commands must pass, even where a job that went ahead has the same ones.
  const listed = state.lateJobs.has(job.id) && !isRework(job) ? [...steps, ...again] : [...again, ...steps];
  const commands = again.length > 0 ? eachOnce(listed) : steps;
  if (commands.length === 0) return undefined;
  const ignored = jobState(state, job.id).attempts.flatMap((it) => it.result?.ignored ?? []);
  return { kind: 'commands', commands, ignored, suspects: { jobs: [job], changed, base } };
}

/** In the order in which a candidate meets them. The first that it fails ends the round. */
export const GATES: Gate[] = [
  { name: 'scope', check: checkScope, withoutChange: true },
  { name: 'conflicts', check: checkResolved, withoutChange: true },
  { name: 'content', check: checkJobContent },
  {
    name: 'syntax',
    check: ({ git, signal }, _job, candidate) => git.checkSyntax(candidate, signal),
    onDrop: true,
  },
  { name: 'lint', check: checkJobLint },
  { name: 'contracts', check: checkJobContracts, onDrop: true },
  { name: 'verify', check: checkCommands, withoutChange: true, onDrop: true },
];
