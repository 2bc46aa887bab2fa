import { existsSync } from 'node:fs';
import path from 'node:path';
import { stringify } from 'yaml';
import { isError, Refusal, SetupError, type Problem } from '../../base/errors';
import { readInput, writeAtomically } from '../../base/files';
import { listSome } from '../../base/text';
import type { Repository } from '../../git/repository';
import { checkPlan } from '../../plan/check';
import { formatManifest, type Manifest } from '../../plan/manifest';
import { MANIFEST_FILE } from '../store/record';
import { nameOf, planContext, requireValid } from '../store/plan-files';
import { hasEdits, mergeManifests, rewriteManifest } from './manifest-edits';

/** The manifest as the plan last gave it. What manifest.yaml has besides is the user's. */
const GENERATED_FILE = '.generated.yaml';

/** A run's manifest.yaml as it was read. */
export interface RecordedManifest {
  file: string;
  text: string;
  manifest: Manifest;
  problems: Problem[];
}

export interface Reader {
  repo: Repository;
  tracked: readonly string[];
}

const check = ({ repo, tracked }: Reader, text: string, file: string) =>
  checkPlan(text, file, planContext(repo, tracked));

export function readRecorded(reader: Reader, absolute: string): RecordedManifest {
  const file = nameOf(reader.repo, absolute);
  const text = readInput(absolute, file);
  const { manifest, problems } = requireValid(check(reader, text, file));
  return { file, text, manifest, problems };
}

const textIn = (folder: string, name: string) =>
  existsSync(path.join(folder, name)) ? readInput(path.join(folder, name)) : undefined;

/** False too when the record does not say what was generated. */
export function isEdited(folder: string): boolean {
  const [generated, text] = [textIn(folder, GENERATED_FILE), textIn(folder, MANIFEST_FILE)];
  return generated !== undefined && text !== undefined && text !== generated;
}

/**
 * The manifest of an edited plan, with what the user changed in the manifest.yaml in `folder`. Throws a SetupError
 * when the two disagree. `confirmed` stands in where the record does not say what was generated.
 */
export function withUserEdits(
  reader: Reader,
  folder: string,
  plan: { file: string; manifest: Manifest },
  confirmed?: Manifest,
): { manifest: Manifest; recorded?: RecordedManifest; problems: Problem[]; keepAs?: string } {
  const [generatedText, text] = [textIn(folder, GENERATED_FILE), textIn(folder, MANIFEST_FILE)];
  if (text === undefined) return { manifest: plan.manifest, problems: [] };
  const absolute = path.join(folder, MANIFEST_FILE);
  const file = nameOf(reader.repo, absolute);
  const recorded =
    text === generatedText
      ? { file, text, manifest: check(reader, text, file).manifest, problems: [] }
      : readRecorded(reader, absolute);
  const keepAs = generatedText === undefined ? `manifest.before-${Date.now()}.yaml` : undefined;
  const problems: Problem[] = [];
  const note = (message: string) => problems.push({ severity: 'warning', file, message });
  if (keepAs)
    note(
      `Earlier edits to this file cannot be told apart from the plan's text, so a copy is kept as ${keepAs}.`,
    );
  const asRead = (it: string) => check(reader, it, file).manifest;
  const generated = generatedText ? asRead(generatedText) : confirmed && asRead(formatManifest(confirmed));
  if (!generated || !hasEdits(generated, recorded.manifest))
    return { manifest: plan.manifest, recorded, problems, keepAs };

  const refuse = (reason: string, job?: string) => {
    const line = recorded.manifest.jobs.find((it) => it.id === job)?.line ?? 1;
    const message =
      `${reason} Nothing was changed. Make the two files agree, or dispatch run ${path.basename(folder)} ` +
      'to go on with this manifest alone, or delete this file to give up your edits to it.';
    return new SetupError([{ severity: 'error', file, line, message }]);
  };
  const { fields, clashes } = mergeManifests(
    generated,
    recorded.manifest,
    asRead(formatManifest(plan.manifest)),
  );
  if (clashes[0]) {
    const what = listSome(clashes.map((it) => it.what));
    throw refuse(`You have changed ${what} both here and in ${plan.file}.`, clashes[0].job);
  }
  const merged = check(reader, stringify(fields, { aliasDuplicateObjects: false }), file);
  const fault = merged.problems.find(isError);
  if (fault) throw refuse(`Your edits here do not fit ${plan.file} as it is now. ${fault.message}`);
  note(`Your edits to this file are kept, and the changes to ${plan.file} are added.`);
  return { manifest: { ...merged.manifest, run_id: plan.manifest.run_id }, recorded, problems, keepAs };
}

/** The text for `manifest`. It is the user's own text, changed only where it must be, if that reads back the same. */
export function textFor(reader: Reader, manifest: Manifest, recorded?: RecordedManifest): string {
  const plain = formatManifest(manifest);
  if (!recorded) return plain;
  try {
    const text = rewriteManifest(recorded.text, recorded.manifest, manifest);
    if (text === plain) return plain;
    const [rewritten, wanted] = [check(reader, text, recorded.file), check(reader, plain, recorded.file)];
    return hasEdits(wanted.manifest, rewritten.manifest) ? plain : text;
  } catch {
    // An anchor that an alias needs was replaced. The plain text has every value all the same.
    return plain;
  }
}

export interface ManifestUpdate {
  text: string;
  /** What the file held when `text` was made from it. */
  before?: string;
  generated?: Manifest;
  keepAs?: string;
}

/** Refuses if the file has been edited since it was read, as it may be while a confirmation is open. */
export function writeManifest(folder: string, { text, before, generated, keepAs }: ManifestUpdate): void {
  const file = path.join(folder, MANIFEST_FILE);
  const present = textIn(folder, MANIFEST_FILE);
  if (present !== undefined && present !== before && present !== text)
    throw new Refusal(`${file} was edited after it was read, so nothing was started. Try again.`);
  if (keepAs && present !== undefined) writeAtomically(path.join(folder, keepAs), present);
  writeAtomically(file, text);
  if (generated) writeAtomically(path.join(folder, GENERATED_FILE), formatManifest(generated));
}
