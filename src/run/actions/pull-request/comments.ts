import { blocksApply, memberKey } from '../../../base/finding';
import { blockText, codeSpan, inlineText } from '../../../base/markdown';
import { redact } from '../../../base/secrets';
import { clip, paragraphs } from '../../../base/text';
import type { GitHub } from '../../../github/client';
import { addComments, commentBodies } from '../../../github/pulls';
import { describeSupport } from '../../../review/report/report';
import type { RunFinding } from '../../model/findings';
import type { PlacedFinding } from './placement';

/** Escaped, two such texts still fit in a comment. */
const MAX_TEXT = 6000;

// Only at the very start, where no reviewer's words can stand.
const MARK = /^<!-- shardyard:finding ([\da-f ]+) -->/;

const quoted = (text: string) => blockText(clip(redact(text), MAX_TEXT));

/** It names every vendor's report, since the finding's own id may change when another vendor agrees. */
function commentOn(finding: RunFinding): string {
  const { members, criticality, type, description, resolution, id } = finding;
  return paragraphs(
    `<!-- shardyard:finding ${members.map(memberKey).join(' ')} -->`,
    `**${criticality}** ${inlineText(clip(type, 100))}${blocksApply(finding) ? ', which blocks the run' : ''}`,
    quoted(description),
    resolution && paragraphs('Proposed fix:', quoted(resolution)),
    `${inlineText(describeSupport(finding))}. Finding ${codeSpan(id)}.`,
  );
}

/** Comments on each finding that has no comment yet. `rest` are those that cannot have one. */
export async function commentOnce(github: GitHub, pull: number, head: string, placed: PlacedFinding[]) {
  const bodies = placed.length > 0 ? await commentBodies(github, pull) : [];
  const told = new Set(bodies.flatMap((body) => MARK.exec(body)?.[1]?.split(' ') ?? []));
  const untold = placed.filter(({ finding }) => !finding.members.some((it) => told.has(memberKey(it))));
  const comments = untold.flatMap(({ finding, shown }) =>
    shown && finding.file_path
      ? { finding, path: finding.file_path, lines: shown, body: commentOn(finding) }
      : [],
  );
  const refused = new Set((await addComments(github, pull, head, comments)).map((it) => it.finding));
  return {
    added: comments.length - refused.size,
    rest: untold.filter((it) => !it.shown || refused.has(it.finding)).map((it) => it.finding),
  };
}
