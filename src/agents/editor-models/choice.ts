import path from 'node:path';
import * as z from 'zod';
import { SetupError } from '../../base/errors';
import { readOwnJson, stampOf, toJson, writeAtomically } from '../../base/files';

/*
 * The editor's models that the user lets review in one repository. The list is their consent, so it lies in git's
 * folder, where no commit of somebody else's can add to it.
 */

export const CHOOSE_COMMAND = '"Shardyard: Choose models of the editor as reviewers"';

const modelSchema = z.object({
  /** The API's `vendor`: the extension that serves it, such as copilot. */
  provider: z.string(),
  id: z.string(),
  family: z.string(),
  name: z.string(),
  maxInputTokens: z.number().positive(),
});
const choiceSchema = z.object({ version: z.literal(1), models: z.array(modelSchema) });

export type EditorModel = z.infer<typeof modelSchema>;

export const choiceFile = (commonDir: string): string => path.join(commonDir, 'shardyard-models.json');

export function chosenModels(commonDir: string): EditorModel[] {
  const file = choiceFile(commonDir);
  if (stampOf(file) === 'missing') return [];
  const { data } = choiceSchema.safeParse(readOwnJson(file));
  if (data) return data.models;
  throw new SetupError(
    `${file} is damaged, or from a newer release. Delete it, and run ${CHOOSE_COMMAND} in VS Code again.`,
  );
}

export const chooseModels = (commonDir: string, models: readonly EditorModel[]): void =>
  writeAtomically(choiceFile(commonDir), toJson({ version: 1, models }));

export const isSameModel = (a: EditorModel, b: EditorModel): boolean =>
  a.provider === b.provider && a.id === b.id;

export const isChosen = (commonDir: string, model: EditorModel): boolean =>
  chosenModels(commonDir).some((it) => isSameModel(it, model));
