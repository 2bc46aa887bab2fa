import path from 'node:path';
import * as vscode from 'vscode';
import { uncommittedFiles } from '../../git/checkout/checkout';
import type { Skeleton } from '../../run/engine';
import { nameOf } from '../../run';
import { dispatchNamed } from './dispatch';
import type { Host } from '../host';
import { inert } from '../messages';
import type { Project } from '../workspace/project';
import type { FolderSubject } from './subjects';
import { saveIfEdited } from './unsaved-files';

const INPUTS = [
  { key: 'summary', label: 'Summary', named: /^(task[-_ ]?)?summary\./i },
  { key: 'apiSpec', label: 'API spec', named: /^(api([-_ ]?spec\w*)?|openapi|swagger)\./i },
  { key: 'standards', label: 'Code standards', named: /^(cod(e|ing)[-_ ]?)?(standards|conventions)\./i },
  // requirements.txt is pip's.
  { key: 'requirements', label: 'Requirements', named: /^requirements\.(?!txt)/i },
] as const;

const DOCUMENT = /\.(md|markdown|txt|rst|ya?ml|json)$/i;

export async function dispatchSkeleton(host: Host, { project, folder }: FolderSubject) {
  const skeleton = await chooseInputs(project, folder);
  if (!skeleton) return undefined;
  await saveIfEdited(...INPUTS.flatMap(({ key }) => skeleton[key] ?? []), folder);
  return dispatchNamed(host, project, skeleton);
}

/** One list, filled in with the files that are named for their part and lie near the folder. Enter goes on. */
async function chooseInputs(project: Project, folder: string): Promise<Skeleton | undefined> {
  const { repo } = project;
  const files = new Set([...(await project.trackedFiles()), ...(await uncommittedFiles(repo))]);
  const documents = [...files].filter((file) => DOCUMENT.test(file));
  const name = nameOf(repo, folder) || '.';
  const nearby = [name, path.posix.dirname(name), 'docs', '.'].flatMap((place) =>
    documents.filter((file) => path.posix.dirname(file) === place),
  );
  const skeleton: Skeleton = { folder };
  for (const { key, named } of INPUTS) {
    const found = nearby.find((file) => named.test(path.posix.basename(file)));
    skeleton[key] = found && project.fileOf(found);
  }
  for (;;) {
    const rows = INPUTS.map((input) => {
      const file = skeleton[input.key];
      return { input, label: input.label, description: file ? inert(nameOf(repo, file)) : 'none' };
    });
    const chosen = await vscode.window.showQuickPick(
      [{ input: undefined, label: 'Continue', description: 'to the confirmation' }, ...rows],
      {
        title: inert(`Dispatch skeleton ${name}`),
        placeHolder: 'Each job gets these files. Choose one to change it.',
        ignoreFocusOut: true,
      },
    );
    if (!chosen?.input) return chosen && skeleton;
    const { key, label } = chosen.input;
    const picked = await vscode.window.showQuickPick(
      [
        { label: 'None', file: undefined },
        ...[...new Set([...nearby, ...documents])].map((file) => ({ label: inert(file), file })),
      ],
      { title: label, ignoreFocusOut: true },
    );
    if (picked) skeleton[key] = picked.file && project.fileOf(picked.file);
  }
}
