import type { Command } from 'commander';
import { realpathSync } from 'node:fs';
import path from 'node:path';
import { messageOf, SetupError } from '../../base/errors';
import { toJson, unlessMissing, writeAtomically } from '../../base/files';
import { toMarkdown } from '../../review/report/markdown';
import type { ReviewReport } from '../../review/report/report';
import { toSarif } from '../../review/report/sarif';

export interface ReportOptions {
  sarif?: string;
  markdown?: string;
}

export const withReportOptions = (command: Command): Command =>
  command
    .option('--sarif <file>', 'write the report as SARIF 2.1.0')
    .option('--markdown <file>', 'write the report as Markdown');

/** Equal for two names of one file. Only the native call sees through letter case on macOS and Windows. */
export const identity = (file: string) =>
  unlessMissing(() => realpathSync.native(file)) ?? path.resolve(file);

export function writeReports(report: ReviewReport, { sarif, markdown }: ReportOptions): void {
  const write = (file: string, text: string) => {
    try {
      writeAtomically(file, text);
    } catch (error) {
      const message = `The report cannot be written here (${messageOf(error)}). Name another file.`;
      throw new SetupError([{ severity: 'error', file, message }]);
    }
  };
  if (sarif !== undefined && markdown !== undefined && identity(sarif) === identity(markdown))
    throw new SetupError('--sarif and --markdown name the same file. Give each its own.');
  if (sarif !== undefined) write(sarif, toJson(toSarif(report)));
  if (markdown !== undefined) write(markdown, toMarkdown(report));
}
