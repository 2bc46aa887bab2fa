import { blocksApply, stanceOf, STANCES } from '../../base/finding';
import { blockText, codeSpan, inlineText } from '../../base/markdown';
import { count, paragraphs } from '../../base/text';
import { describeCounts, describeSupport, type ReportedFinding, type ReviewReport } from './report';

const list = (items: readonly string[], indent = '') => items.map((item) => `${indent}- ${item}`).join('\n');
const quote = (text: string) => blockText(text).replace(/^/gm, '> ').replace(/^> $/gm, '>');
const section = (title: string, ...blocks: string[]) =>
  blocks.some(Boolean) && paragraphs(`## ${title}`, ...blocks);
const metOrNot = (met: boolean) => (met ? 'met' : 'not met');

function placeOf({ file_path, line_range, reported_path, criterion }: ReportedFinding): string {
  if (criterion !== undefined && file_path === null) return 'an acceptance criterion';
  if (file_path === null) return reported_path ? `${codeSpan(reported_path)} (no such file)` : 'no file';
  if (!line_range) return codeSpan(file_path);
  const { start, end } = line_range;
  return codeSpan(`${file_path}:${start}${end > start ? `-${end}` : ''}`);
}

function findingBlock(finding: ReportedFinding): string {
  const { description, resolution, criterion, members, votes = [], id, job, fix } = finding;
  const facts = [
    `${inlineText(describeSupport(finding))}.`,
    `Disposition: ${finding.disposition}${finding.disposition === 'accept' ? ' the code as it is' : ''}.`,
    job && `Job ${codeSpan(job)}.`,
    id && `Id ${codeSpan(id)}.`,
    fix && `To be fixed by ${codeSpan(fix)}.`,
  ];
  const voices = members.map((member) => {
    const words = member.description === description ? 'as above' : inlineText(member.description);
    return `${codeSpan(member.vendor)} ${STANCES[member.disposition]}: ${words}`;
  });
  const checks = votes.map(
    (vote) => `${codeSpan(vote.vendor)} ${stanceOf(vote)}: ${inlineText(vote.reason)}`,
  );
  return paragraphs(
    `### ${finding.criticality} ${inlineText(finding.type)}: ${placeOf(finding)}`,
    facts.filter(Boolean).join(' '),
    criterion !== undefined && `Criterion: ${inlineText(criterion)}`,
    quote(description),
    resolution && paragraphs('Proposed fix:', quote(resolution)),
    list([...(members.length > 1 ? voices : []), ...checks]),
  );
}

function closedLine(finding: ReportedFinding): string {
  const { dismissal, fix, description } = finding;
  const outcome =
    dismissal === undefined
      ? `Fixed${fix ? ` by ${codeSpan(fix)}` : ''}`
      : `Dismissed: ${inlineText(dismissal)}`;
  return `${placeOf(finding)}: ${inlineText(description)}\n${list([outcome], '  ')}`;
}

function reviewerLine({ vendor, success, error, findings_count, job }: ReviewReport['reviewers'][number]) {
  const found = count(findings_count, 'finding');
  const failure = `**failed** after ${found}${error ? `: ${inlineText(error)}` : ''}`;
  return `${codeSpan(vendor)}${job ? ` on ${codeSpan(job)}` : ''}: ${success ? found : failure}`;
}

function criterionLine({ criterion, met, evidence }: NonNullable<ReviewReport['criteria']>[number]) {
  const reasons = evidence.map(
    (it) => `${codeSpan(it.vendor)}, ${metOrNot(it.met)}: ${inlineText(it.evidence)}`,
  );
  return `**${metOrNot(met)}**: ${inlineText(criterion)}\n${list(reasons, '  ')}`.trimEnd();
}

/** Lists stand in for tables, whose cells a "|" in a reviewer's code would break. */
export function toMarkdown(report: ReviewReport): string {
  const { verdict, passes = {}, quorum, findings } = report;
  const { closed = [], criteria = [], excluded = [], removed = [] } = report;
  const removals = removed.map(({ vendor, file_path, description, reason }) => {
    const place = file_path ? ` on ${codeSpan(file_path)}` : '';
    return `${codeSpan(vendor)}${place}: ${inlineText(description)}\n  - Why: ${inlineText(reason)}`;
  });
  return `${paragraphs(
    `# Review of ${inlineText(report.target)}`,
    `**Verdict: ${inlineText(verdict)}.** ${describeCounts(report)}.`,
    list([
      `Quorum ${metOrNot(quorum.met)}: ${count(quorum.received, 'vendor')} answered, ${quorum.requested} needed`,
      ...Object.entries(passes).map(([pass, result]) => inlineText(`${pass}: ${result}`)),
    ]),
    section('Findings that block', ...findings.filter(blocksApply).map(findingBlock)),
    section('Findings that do not block', ...findings.filter((it) => !blocksApply(it)).map(findingBlock)),
    section('Acceptance criteria', list(criteria.map(criterionLine))),
    section('Reviewers', list(report.reviewers.map(reviewerLine))),
    section('Closed findings', list(closed.map(closedLine))),
    section('Removed by the fact-check', list(removals)),
    section(
      'Files not reviewed',
      list(excluded.map((it) => `${codeSpan(it.path)}: ${inlineText(it.reason)}`)),
    ),
  )}\n`;
}
