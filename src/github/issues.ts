import * as z from 'zod';
import { SetupError } from '../base/errors';
import { cleanText } from '../base/text';
import type { GitHub } from './client';
import { GitHubError } from './errors';

const issue = z.object({
  title: z.string(),
  body: z.string().nullish(),
  pull_request: z.unknown().optional(),
});

/** The issue as its page shows it: text in an HTML comment, which the user never saw, is left out. */
export async function readIssue(github: GitHub, number: number): Promise<{ title: string; body: string }> {
  const { title, body, pull_request } = await github
    .request('GET /issues/{number}', { number }, issue)
    .catch((error: unknown) => {
      if (!(error instanceof GitHubError) || error.status !== 404) throw error;
      throw new SetupError(`Issue ${number} was not found. Check the number. ${error.message}`);
    });
  if (pull_request) throw new SetupError(`${number} is a pull request. Give the number of an issue.`);
  const codeOrComment = /(`+)[^]*?\1|<!--[^]*?-->/g;
  return { title, body: cleanText(body ?? '').replace(codeOrComment, (text, ticks) => (ticks ? text : '')) };
}
