import type { Command } from 'commander';
import { statSync } from 'node:fs';
import path from 'node:path';
import { SetupError, type Problem } from '../../base/errors';
import { listFolder, readInput, unlessMissing } from '../../base/files';
import { count, oneLine } from '../../base/text';
import type { VendorFindings } from '../../review/consensus/consensus';
import { readFindingsFile } from '../../review/answers/findings-file';
import { describeCounts, reportJson, type ReviewReport } from '../../review/report/report';
import { reportOnFiles } from '../../review/report/saved-review';
import { findingLines, table } from '../output/lines';
import { identity, withReportOptions, writeReports, type ReportOptions } from '../output/report-files';
import { toned, type Line, type Terminal } from '../terminal';

const FINDINGS_FILE = /^(?!consensus).*findings.*\.json$/i;

const isFolder = (name: string) => unlessMissing(() => statSync(name))?.isDirectory() ?? false;

function filesNamedBy(name: string): string[] {
  if (!isFolder(name)) return [name];
  const files = listFolder(name).filter((file) => FINDINGS_FILE.test(file));
  if (files.length > 0) return files.map((file) => path.join(name, file));
  const message = 'This folder has no findings-*.json. Name the folder that holds them, or the files.';
  throw new SetupError([{ severity: 'error', file: name, message }]);
}

/** Reads each file once however often it is named, and reports all bad files together. */
function readSources(files: readonly string[]): VendorFindings[] {
  const problems: Problem[] = [];
  const distinct = new Map(files.toSorted().map((file) => [identity(file), file]));
  const sources = [...distinct.values()].flatMap((file) => {
    try {
      return [readFindingsFile(readInput(file), file)];
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      problems.push(...error.problems);
      return [];
    }
  });
  if (problems.length > 0) throw new SetupError(problems);
  return sources;
}

function reportLines(report: ReviewReport): Line[] {
  const reviewers = report.reviewers.map(({ vendor, error, findings_count }) => [
    vendor,
    error ? toned('red', `failed: ${oneLine(error)}`) : count(findings_count, 'finding'),
  ]);
  const findings = report.findings.flatMap(findingLines);
  return [
    toned('bold', 'Reviewers'),
    ...table(reviewers),
    ...(findings.length > 0 ? ['', toned('bold', 'Findings'), ...findings] : []),
    '',
    `${describeCounts(report)}. Verdict: ${report.verdict}.`,
  ];
}

export function addConsensusCommand(program: Command, terminal: Terminal): void {
  withReportOptions(program.command('consensus <file...>'))
    .description('merge saved findings files, or those in a folder; calls no model')
    .action((names: string[], options: ReportOptions) => {
      const files = names.flatMap(filesNamedBy);
      const inputs = new Set(files.map(identity));
      const clash = [options.sarif, options.markdown].find((file) => file && inputs.has(identity(file)));
      if (clash)
        throw new SetupError(`The report would overwrite the findings in ${clash}. Name another file.`);
      const report = reportOnFiles(readSources(files));
      writeReports(report, options);
      terminal.result(reportJson(report), reportLines(report));
    });
}
