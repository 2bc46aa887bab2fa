import * as z from 'zod';
import type { AgentReport, Failure } from '../../base/agent-call';
import { SetupError } from '../../base/errors';
import { describeExit, type ProcessResult } from '../../base/process';
import { listSome } from '../../base/text';
import type { Adapter, Launch, Listener, PreparedCall, Supervisor } from '../adapter';
import { classifyFailure } from '../failures';
import { inHome, options } from './launching';
import { eventIn } from './vendor-events';

const EFFORTS = ['low', 'medium', 'high'];
/** Versions without a manifest say "success", and any warning of theirs is a file that failed. */
const FINISHED = ['complete', 'success'];
const PROGRESS = /^\[ocr\]\s+(.+)/;
const FILTERED = /^\[ocr\] Skipping (.+) — (filtered by .+|binary file)$/;
const PROVIDER_ERROR = /^\[ocr\] Subtask error .*?: (.+)/;

/** Go writes an empty list as null. */
const listOf = <T>(item: z.ZodType<T>) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

const text = z.string().optional();
const amount = z.number().optional();
const files = listOf(z.object({ path: z.string(), classification: text, reason: text }));

const commentSchema = z.object({
  ...{ path: text, content: z.string(), start_line: amount, end_line: amount },
  ...{ existing_code: text, suggestion_code: text, category: text, severity: text },
});

const outputSchema = z.object({
  status: z.string(),
  comments: listOf(commentSchema),
  summary: z.object({ input_tokens: amount, output_tokens: amount }).optional(),
  manifest: z
    .object({ coverage: z.object({ completed: files, reused: files, failed: files, waived: files }) })
    .optional(),
});

type Output = z.infer<typeof outputSchema>;

/** What it says only on stderr. */
interface Notices {
  filtered: { path: string; reason?: string }[];
  providerError?: string;
}

function launch({ role, range, model, effort, limit }: PreparedCall): Launch {
  // Without a range it would review the uncommitted work, find none, and say so with exit code 0.
  if (role !== 'review' || !range)
    throw new SetupError('ocr only reviews commits, and reads no prompt. Choose another backend for this.');
  const tokens = limit?.tokens === undefined ? undefined : String(Math.max(1, Math.floor(limit.tokens)));
  return {
    args: [
      'review',
      ...options({ format: 'json', from: range.base, to: range.commit, model }),
      ...options({ effort: EFFORTS.find((known) => known === effort), 'max-tokens-budget': tokens }),
    ],
    // Its npm launcher would install a newer version in the background.
    env: { OCR_NO_UPDATE: '1' },
    input: '',
  };
}

const toFinding = (comment: z.infer<typeof commentSchema>) => ({
  type: comment.category,
  criticality: comment.severity,
  description: comment.content,
  resolution: comment.suggestion_code ? `Suggested code:\n${comment.suggestion_code}` : undefined,
  file_path: comment.path,
  line_range: comment.start_line
    ? { start: comment.start_line, end: Math.max(comment.start_line, comment.end_line ?? 0) }
    : undefined,
  existing_code: comment.existing_code,
});

function coverageOf({ manifest }: Output, { filtered }: Notices) {
  if (!manifest) return undefined;
  const { completed, reused, failed, waived } = manifest.coverage;
  return {
    reviewed: [...completed, ...reused].map((file) => file.path).sort(),
    skipped: [...failed, ...waived, ...filtered].map((file) => ({ path: file.path, reason: file.reason })),
  };
}

/** It exits with 0 after a skip and after some partial reviews, so its status has the last word. */
function shortfall({ status, manifest }: Output, result: ProcessResult): string | undefined {
  if (status === 'skipped') return 'reviewed nothing, because no changed file is of a kind that it reads';
  const failed = manifest?.coverage.failed.map((file) => file.path).sort() ?? [];
  if (failed.length > 0) return `did not finish reviewing ${listSome(failed)}`;
  if (!FINISHED.includes(status)) return `did not finish its review (${status})`;
  return result.exitCode === 0 ? undefined : describeExit(result);
}

function reportOf(printed: string, notices: Notices, result: ProcessResult): AgentReport {
  const output = eventIn(printed, outputSchema);
  // Progress lines name files, and "rate-limit.js" is no provider's error.
  const failure: Failure = output?.manifest?.coverage.failed.some((it) => it.classification === 'budget')
    ? { class: 'budget' }
    : classifyFailure(notices.providerError ?? '');
  if (!output) {
    const error = result.exitCode === 0 ? 'printed no review that can be read' : describeExit(result);
    return { answer: '', error, failure };
  }
  const { comments, summary } = output;
  const error = shortfall(output, result);
  return {
    answer: JSON.stringify({
      findings: comments.map(toFinding),
      coverage: coverageOf(output, notices),
      error,
    }),
    ...(summary && { usage: { inputTokens: summary.input_tokens, outputTokens: summary.output_tokens } }),
    ...(error && { error, failure }),
  };
}

function listen(_call: PreparedCall, supervisor: Supervisor): Listener {
  const printed: string[] = [];
  const notices: Notices = { filtered: [] };
  const onNotice = (line: string) => {
    const [, file, reason] = FILTERED.exec(line) ?? [];
    if (file) notices.filtered.push({ path: file, reason });
    notices.providerError = PROVIDER_ERROR.exec(line)?.[1] ?? notices.providerError;
    const progress = PROGRESS.exec(line)?.[1];
    if (progress) supervisor.activity(progress);
  };
  return {
    onLine: (line) => (PROGRESS.test(line) ? onNotice(line) : void printed.push(line)),
    onNotice,
    report: (result) => reportOf(printed.join('\n'), notices, result),
  };
}

/** Open Code Review. It reads a range of commits from git, and takes no prompt. */
export const ocr: Adapter = {
  canResume: false,
  launch,
  listen,
  stateFolders: (call) => [inHome(call, '.opencodereview', 'sessions')],
};
