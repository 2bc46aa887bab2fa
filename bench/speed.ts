// From plan to merged code, beside two peers. Arguments: the workloads to run, and --rounds N.
import { availableParallelism, loadavg } from 'node:os';
import { parseArgs } from 'node:util';
import { scratchFolder } from '../test/support/scratch';
import { ralphy, script, shardyard, timed, type Timing } from './speed/contenders';
import { chains, independent, repositoryOf, type Workload } from './speed/workload';

const CRITICAL_PATH_SECONDS = 9;
const WARM_JOBS = 20;

type Row = [workload: string, shardyard: string, beside: string, result: string, target: string];

function median<T>(rounds: T[], figure: (round: T) => number, digits = 1): string {
  const sorted = rounds.map(figure).sort((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2).toFixed(digits);
}

const repeat = <T>(rounds: number, round: () => T): T[] => Array.from({ length: rounds }, round);

function logged<T extends Timing>(name: string, timing: T): T {
  const [seconds, cpu, load] = [timing.seconds, timing.cpu, loadavg()[0]].map((it) => it.toFixed(1));
  console.error(`  ${name}: ${seconds} s, ${cpu} s of CPU, load ${load}`);
  return timing;
}

/** A peer's run that hangs or fails says nothing of its speed, so it gets one more. */
function twice(run: () => Timing): Timing {
  try {
    return run();
  } catch (error) {
    console.error(`  Trying once more, since ${String(error).split('\n')[0]}`);
    return run();
  }
}

/** The contenders of a round run back to back, so that a ratio holds where the machine's speed drifts. */
function race(files: number, workload: Workload, count: number) {
  const rounds = repeat(count, () => ({
    ours: logged('Shardyard', shardyard(repositoryOf(files), workload)),
    ralphy: logged(
      'ralphy',
      twice(() => ralphy(repositoryOf(files), workload)),
    ),
    script: logged('script', script(repositoryOf(files), workload)),
  }));
  const ratio = median(rounds, (it) => Math.min(it.ralphy.seconds, it.script.seconds) / it.ours.seconds);
  return {
    rounds,
    ours: `${median(rounds, (it) => it.ours.seconds)} s`,
    peers: `ralphy ${median(rounds, (it) => it.ralphy.seconds)} s, script ${median(rounds, (it) => it.script.seconds)} s`,
    lead: `${ratio} times as fast as the faster peer`,
  };
}

const WORKLOADS: Record<string, (rounds: number) => Row> = {
  wide(count) {
    const { ours, peers, lead } = race(5000, independent(32, 4), count);
    return ['32 independent jobs, 5,000 files', ours, peers, lead, '2.5 times'];
  },

  chains(count) {
    const { rounds, ours, peers, lead } = race(500, chains(), count);
    const ratio = median(rounds, (it) => it.ours.dispatchSeconds / CRITICAL_PATH_SECONDS, 2);
    const result = `${lead}; dispatch takes ${ratio} times the critical path`;
    return ['Six chains of four jobs, 500 files', ours, peers, result, '1.15 times the path'];
  },

  scale(count) {
    const run = (jobs: number) => logged(`${jobs} jobs`, shardyard(repositoryOf(500), independent(jobs, 4)));
    const rounds = repeat(count, () => ({ few: run(100), many: run(1000) }));
    return [
      '1,000 jobs, 500 files',
      `${median(rounds, (it) => it.many.seconds)} s`,
      `100 jobs ${median(rounds, (it) => it.few.seconds)} s`,
      `${median(rounds, (it) => it.many.seconds / it.few.seconds)} times the time, ${median(rounds, (it) => it.many.peakMb, 0)} MB`,
      '12 times, 200 MB',
    ];
  },

  large(count) {
    const [repo, pool] = [repositoryOf(50_000), scratchFolder('pool')];
    shardyard(repo, independent(2, 1, 'warm'), pool);
    let round = 0;
    const rounds = repeat(count, () => {
      const ours = logged('Shardyard', shardyard(repo, independent(WARM_JOBS, 1, `round-${++round}`), pool));
      const add = logged('git', timed(repo, ['git', 'worktree', 'add', '--detach', scratchFolder('fresh')]));
      return { job: ours.dispatchSeconds / WARM_JOBS, add: add.seconds };
    });
    return [
      'One job, 50,000 files, warm pool',
      `${median(rounds, (it) => it.job, 2)} s`,
      `\`git worktree add\` ${median(rounds, (it) => it.add)} s`,
      `${median(rounds, (it) => it.job / it.add, 2)} of a fresh worktree`,
      '0.2',
    ];
  },
};

const { values, positionals } = parseArgs({
  options: { rounds: { type: 'string', default: '3' } },
  allowPositionals: true,
});
const known = Object.keys(WORKLOADS);
if (positionals.some((name) => !known.includes(name)) || !/^[1-9]\d*$/.test(values.rounds)) {
  console.error(`Usage: npm run bench -- speed [${known.join('|')}]… [--rounds N]`);
  process.exit(2);
}
const rows = (positionals.length > 0 ? positionals : known).map((name) => {
  console.error(name);
  return WORKLOADS[name](Number(values.rounds));
});
const head = ['Workload', 'Shardyard', 'Beside', 'Result', 'Target'];
for (const row of [head, head.map(() => '---'), ...rows]) console.log(`| ${row.join(' | ')} |`);
console.log(
  `\n${availableParallelism()} cores, load ${loadavg()[1].toFixed(1)}, Node ${process.versions.node}`,
);
