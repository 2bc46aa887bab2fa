import type { Command } from 'commander';
import { SetupError } from '../../base/errors';
import { count, unbroken } from '../../base/text';
import type { Repository } from '../../git/repository';
import { reportJson } from '../../review/report/report';
import { previewReview, proposeReview, type ReviewRequest } from '../../run/engine';
import { nameOf, requireState, reviewReport, verdictOf } from '../../run';
import { amount, here, wholeNumber } from '../arguments';
import { carryOut } from '../running/carry-out';
import { EXIT } from '../exit-codes';
import { table } from '../output/lines';
import { withReportOptions, writeReports, type ReportOptions } from '../output/report-files';
import { printStatus } from '../output/status';
import { toned, type Terminal } from '../terminal';

type ReviewOptions = ReviewRequest & ReportOptions & { preview?: boolean; new?: boolean; yes?: boolean };

export function addReviewCommand(program: Command, terminal: Terminal): void {
  withReportOptions(program.command('review [run|branch]'))
    .description('review a run, a branch, or with no argument your branch and its uncommitted changes')
    .option('--base <ref>', 'what to compare with, instead of the default branch')
    .option('--preview', 'show what the reviewers would be given, and call none')
    .option('--fix-rounds <n>', 'fix confirmed findings without asking, up to n times', wholeNumber)
    .option('--budget <amount>', 'the most that it may spend, such as 5 (dollars) or "2m tokens"', amount)
    .option('--new', 'review again even if this change was already reviewed')
    .option('-y, --yes', 'do not ask for confirmation')
    .action(async (name: string | undefined, options: ReviewOptions) => {
      process.exitCode = await review(terminal, await here(), { ...options, name, fresh: options.new });
    });
}

async function review(terminal: Terminal, repo: Repository, options: ReviewOptions): Promise<number> {
  const leaveOut = [options.sarif, options.markdown].flatMap((file) => (file ? nameOf(repo, file) : []));
  const proposal = await proposeReview(repo, { ...options, leaveOut });
  if (typeof proposal === 'string') {
    const report = {
      target: options.name ?? 'HEAD',
      verdict: 'unreviewed',
      reviewers: [],
      quorum: { requested: 0, received: 0, met: false },
      findings: [],
    };
    writeReports(report, options);
    terminal.result(reportJson(report), [proposal]);
    return EXIT.done;
  }
  if (options.preview) {
    printPreview(terminal, await previewReview(proposal));
    return EXIT.done;
  }
  if (proposal.spec.reviewers.length === 0)
    throw new SetupError(
      'There is no reviewer. Install a coding agent, or list backends under "reviewers" in .shardyard.yaml.',
    );
  const outcome = await carryOut(terminal, proposal, options);
  if (!outcome) {
    terminal.result({ run_id: null }, ['Nothing was reviewed.']);
    return EXIT.failed;
  }
  const { run, code } = outcome;
  const state = requireState(run);
  const report = reviewReport(state);
  writeReports(report, options);
  const { quorum, excluded, removed } = report;
  // The findings are closed on the run's branch, and still true of the change that was asked about.
  const unapplied = !!state.spec.change && state.tip !== state.base && state.applied?.commit !== state.tip;
  await printStatus(terminal, run, { quorum, excluded, removed, unapplied_fixes: unapplied });
  if (unapplied)
    terminal.say([toned('red', `The change itself is not fixed until you apply ${run.branch}.`)]);
  if (unapplied && code === EXIT.done) return EXIT.failed;
  // A review that passes has succeeded, even if the run still has jobs to do.
  return state.reviewOnly && code === EXIT.failed && verdictOf(state) === 'pass' ? EXIT.done : code;
}

function printPreview(terminal: Terminal, previews: Awaited<ReturnType<typeof previewReview>>): void {
  const all = previews.map(({ job, metadata, packets }) => ({ job, ...metadata, packets }));
  const lines = all.flatMap(({ job, selection, rule_groups, packets }) => [
    [toned('bold', job), `: ${count(packets.length, 'packet')} for each reviewer`],
    ...table([
      ...selection.selected.map((it) => [
        toned('green', 'reviewed'),
        unbroken(it.path),
        `about ${it.est_tokens} tokens`,
      ]),
      ...selection.excluded.map((it) => [toned('yellow', 'excluded'), unbroken(it.path), it.reason]),
    ]),
    ...rule_groups.map(({ source, pattern, files }) =>
      toned('dim', unbroken(`  ${source} rule ${pattern}: ${count(files.length, 'file')}`)),
    ),
    '',
  ]);
  const result = {
    verdict: 'unreviewed',
    reviewers: [],
    findings: [],
    selection: {
      ...all[0]?.selection,
      selected: all.flatMap((it) => it.selection.selected),
      excluded: all.flatMap((it) => it.selection.excluded),
    },
    rule_groups: all.flatMap((it) => it.rule_groups),
    previews: all,
  };
  terminal.result(result, [...lines, 'No reviewer was called. --json adds the prompts.']);
}
