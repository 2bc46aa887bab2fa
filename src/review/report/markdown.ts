import { codeSpan } from '../../base/markdown';
import type { ReviewReport } from './report';

export const toMarkdown = ({ findings }: ReviewReport): string =>
  findings.map((finding) => `- ${codeSpan(finding.description)}\n`).join('');
