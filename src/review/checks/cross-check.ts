import * as z from 'zod';
import type { AskAgent } from '../../base/agent-call';
import type { Finding } from '../../base/finding';
import { fenceUntrusted, paragraphs } from '../../base/text';
import { withoutUndefined } from '../../base/values';
import { objectsIn, readAnswer, wordsOf } from '../answers/answer';
import { entriesOf, itemMeantBy, textOf, yesOrNo } from '../answers/fields';
import { askWithRepair, type Reply } from '../asking';
import { promptOf, READ_ONLY, strictSchema, UNTRUSTED } from '../prompts';

/** A finding from one reviewer, with line numbers as of `commit`. */
type LoneFinding = Finding & { id: string; commit: string };

interface CrossVote {
  id: string;
  upheld: boolean;
  reason: string;
}

/** A finding with no vote is neither upheld nor refuted, and `error` then says why. */
export interface CrossCheck {
  votes: CrossVote[];
  error?: string;
}

type Reading = Pick<CrossCheck, 'votes'> & { problem?: string };

const SCHEMA = strictSchema({
  votes: z.array(z.strictObject({ id: z.int(), reason: z.string(), upheld: z.boolean() })),
});

/** Findings go by number, since an id may give the vendor away. */
function describe({ type, criticality, description, commit, ...place }: LoneFinding, at: number): string {
  const { file_path, line_range: lines, reported_path } = place;
  const file = file_path ?? reported_path;
  const where = file && `In ${file}${lines ? `:${lines.start}-${lines.end}` : ''}, as of commit ${commit}`;
  return paragraphs(
    `## Finding ${at + 1}`,
    fenceUntrusted(paragraphs(`${criticality} ${type}`, where, description)),
  );
}

const crossCheckPrompt = (task: string, claims: readonly LoneFinding[]) =>
  promptOf(
    'Give a second opinion on findings from a code review. Each was reported by one reviewer only, and may be right or wrong.',
    READ_ONLY,
    'For each, read the code and decide: is this a real defect in the code as it is now, which must be fixed before merging? Later commits may have moved the lines or removed the defect. Refute a finding only when the code shows that it is wrong, fixed or harmless. Report nothing new.',
    UNTRUSTED,
    '## The change',
    fenceUntrusted(task),
    ...claims.map(describe),
    `## Your answer

One JSON object, {"votes": [...]}, with an entry for every finding. An entry has:

- id: the finding's number
- reason: what in the code decides it, with path:line
- upheld: true if it is real and must be fixed, otherwise false`,
  );

function votesIn({ answer, prompt }: Reply, claims: readonly LoneFinding[]): CrossVote[] {
  const cast = entriesOf(objectsIn(answer, prompt), 'votes').flatMap((entry) => {
    const claim = claims[itemMeantBy(entry) ?? -1] ?? claims.find((it) => it.id === entry.id);
    const upheld = yesOrNo(entry, 'upheld', 'verdict');
    // A refutation lets a serious finding through, so it has to say why.
    const reason =
      textOf(entry, 'reason', 'evidence')?.trim() ?? (upheld ? 'No reason was given.' : undefined);
    return claim && upheld !== undefined && reason ? { id: claim.id, upheld, reason } : [];
  });
  const { findings } = readAnswer(answer, prompt);
  const repeated = claims.flatMap(({ id, description }) => {
    const again = findings.find((it) => wordsOf(it.description).includes(wordsOf(description)));
    return again && !cast.some((it) => it.id === id) ? { id, upheld: true, reason: again.description } : [];
  });
  return [...cast, ...repeated];
}

/** Puts lone findings to one reviewer, in one batch. */
export async function crossCheck(
  { findings: claims, title, brief }: { findings: readonly LoneFinding[]; title: string; brief?: string },
  ask: AskAgent,
): Promise<CrossCheck> {
  if (claims.length === 0) return { votes: [] };
  function read(reply: Reply, earlier?: Reading): Reading {
    const all = [...(earlier?.votes ?? []), ...(reply.failed ? [] : votesIn(reply, claims))];
    const chosen = claims.map(({ id }) => {
      const own = all.filter((it) => it.id === id);
      return own.find((it) => it.upheld) ?? own[0];
    });
    const missing = chosen.flatMap((vote, at) => (vote ? [] : at + 1)).join(', ');
    const votes = chosen.filter((it) => it !== undefined);
    return { votes, problem: missing && `it has no vote with a reason on finding ${missing}` };
  }
  const prompt = crossCheckPrompt(paragraphs(title, brief), claims);
  const { reading, error } = await askWithRepair(ask, { role: 'cross-check', prompt, schema: SCHEMA }, read);
  return withoutUndefined({ votes: reading.votes, error });
}
