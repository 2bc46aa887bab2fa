import type { Command } from '../../../base/process';
import { isSource } from '../../../gates/contracts/module';
import { formatGateProblem, type GateProblem } from '../../../gates/gate';
import type { Blame, Tracing } from '../events';
import { isSettled } from '../job-state';
import { mayHaveGainedTests } from '../own-scripts';
import { testCommands } from '../spec';
import { isRunning, openJobs, type RunState } from '../state';
import { blockers, type Stage } from './stage';

/* The stages that check the merged result with no agent. */

export interface TestRun {
  commit: string;
  problems: GateProblem[];
  error?: string;
  failed?: Command[];
  /** The commands that the run's own jobs gave the project. Absent when none were looked for. */
  added?: Command[];
}

interface BisectStep {
  after?: string;
  /** How many jobs may still be the one. */
  suspects: number;
}

declare module '../events' {
  interface StageEvents {
    'tests-started': { commit: string };
    /** With `none`, the project turned out to have no tests. */
    'tests-finished': TestRun & { none?: boolean };
    'bisect-started': object;
    /** A test command starts on the commit of job `after`, or on the base. */
    'bisect-step': BisectStep;
    'bisect-finished': { commit: string; blames: Blame[] };
    'tracing-started': object;
    'tracing-finished': Tracing;
    'fast-path-started': object;
    'fast-path-finished': { violations: string[] };
  }
}

declare module '../state' {
  interface RunState {
    tests?: TestRun;
    /** For the commands that failed in `tests`. */
    blames?: Blame[];
    bisecting?: BisectStep;
    tracing?: Tracing;
    fastPath?: { violations: string[] };
  }
}

export const awaitsTests = (state: RunState): boolean =>
  state.tip !== state.base &&
  state.tests?.commit !== state.tip &&
  (testCommands(state.spec).length > 0 || mayHaveGainedTests(state));

export const testsFailed = ({ tests }: RunState): boolean =>
  tests?.error !== undefined || !!tests?.problems.length;

const tests: Stage = {
  due: (state, { isBuilt }) => isBuilt && awaitsTests(state) && !isRunning(state, 'bisect'),
  start: ({ tip }) => ({ type: 'tests-started', commit: tip }),
  on: {
    'tests-started': (state) => (state.tests = state.blames = undefined),
    'tests-finished': (state, { commit, problems, error, failed, added }) =>
      (state.tests = { commit, problems, error, failed, added }),
  },
  resume(state, isEdited) {
    if (isEdited || testsFailed(state)) state.tests = state.blames = undefined;
  },
  blocks(state) {
    if (openJobs(state).length > 0) return [];
    if (awaitsTests(state)) return blockers('not-run', ['tests']);
    return testsFailed(state) ? blockers('failed', ['tests']) : [];
  },
};

const bisect: Stage = {
  due: ({ tests, tip, blames }, { isBuilt }) =>
    isBuilt && tests?.commit === tip && !!tests.failed?.length && !blames,
  start: () => ({ type: 'bisect-started' }),
  on: {
    'bisect-started': (state) => (state.bisecting = undefined),
    'bisect-step': (state, { after, suspects }) => (state.bisecting = { after, suspects }),
    'bisect-finished': (state, { commit, blames }) =>
      (state.blames = commit === state.tests?.commit ? blames : undefined),
  },
};

/** Requirements and promised imports are the whole plan's to cover, so they wait for every job, selected or not. */
function awaitsContracts({ spec, jobs, tip, base, tracing }: RunState): boolean {
  if (!spec || tip === base || tracing?.commit === tip) return false;
  const all = [...jobs.values()];
  const hasImports = () =>
    !!spec.contracts?.imports && all.length > 1 && all.some((job) => job.landed?.files.some(isSource));
  return all.every(isSettled) && (!!spec.traced || hasImports());
}

const contracts: Stage = {
  due: awaitsContracts,
  start: () => ({ type: 'tracing-started' }),
  on: {
    'tracing-started': (state) => (state.tracing = undefined),
    'tracing-finished': (state, { commit, requirements, problems, error }) =>
      (state.tracing = { commit, requirements, problems, error }),
  },
  resume(state, isEdited) {
    if (isEdited || state.tracing?.error !== undefined) state.tracing = undefined;
  },
  blocks(state) {
    const { tracing, tip } = state;
    if (awaitsContracts(state)) return blockers('not-run', ['contracts']);
    if (tracing?.error !== undefined) return blockers('failed', ['contracts']);
    return tracing && tracing.commit === tip
      ? blockers('problem', tracing.problems.map(formatGateProblem))
      : [];
  },
};

export const fastPath: Stage = {
  due: ({ manifest, fastPath, tip, base }, { isIdle }) =>
    isIdle && !!manifest.fast_path && !fastPath && tip !== base,
  start: () => ({ type: 'fast-path-started' }),
  on: {
    'fast-path-started': null,
    'fast-path-finished': (state, { violations }) => (state.fastPath = { violations }),
  },
  resume: (state) => (state.fastPath = undefined),
  blocks(state) {
    if (!state.manifest.fast_path || openJobs(state).length > 0) return [];
    return state.fastPath
      ? blockers('problem', state.fastPath.violations)
      : blockers('not-run', ['fast-path']);
  },
};

export const CHECKS = { tests, bisect, contracts };
