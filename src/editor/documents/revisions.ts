import * as vscode from 'vscode';
import { oneLine, printable } from '../../base/text';
import { changedFiles, readBlobs } from '../../git/objects';
import type { Repository } from '../../git/repository';
import type { Run, RunState } from '../../run';
import { ReadOnlyFiles } from './read-only-files';
import type { Workspace } from '../workspace/workspace';

export const SCHEME = 'shardyard';

/** A file as it is in a commit or tree. */
export function revisionUri(repo: Repository, revision: string, file: string): vscode.Uri {
  return vscode.Uri.from({
    scheme: SCHEME,
    path: `/${file}`,
    query: JSON.stringify({ root: repo.workTree, revision }),
  });
}

/** What `revisionUri` was given. Undefined for a document of another kind. */
export function revisionOf({ scheme, query, path }: vscode.Uri) {
  if (scheme !== SCHEME) return undefined;
  const { root, revision, run, file } = JSON.parse(query || '{}') as Partial<Record<string, string>>;
  return { root, revision, run, path: file ?? path.slice(1) };
}

/** Stands in for the manifest of a run that has none on disk, so that findings with no file have a place. */
export function runPageUri({ repo, id }: Run): vscode.Uri {
  const query = JSON.stringify({ root: repo.workTree, run: id });
  return vscode.Uri.from({ scheme: SCHEME, path: `/${id}.txt`, query });
}

function runPage({ manifest, spec }: RunState): Buffer {
  const files = spec?.change?.files.map((file) => `  ${oneLine(file)}`) ?? [];
  const title = `${oneLine(manifest.feature)}: findings that name no file`;
  return Buffer.from(
    printable([title, '', ...(files.length > 0 ? ['Changed files:', ...files] : [])].join('\n')),
  );
}

/** Opens all that differs between two revisions, or only `paths`, in one diff editor. */
export async function showDiff(repo: Repository, title: string, from: string, to: string, paths?: string[]) {
  const files = (await changedFiles(repo, from, to)).filter((file) => !paths || paths.includes(file.path));
  const resources = files.map(({ path, before, after }) => {
    const right = revisionUri(repo, to, path);
    return [right, before && revisionUri(repo, from, path), after && right];
  });
  await vscode.commands.executeCommand('vscode.changes', oneLine(title), resources);
}

/** Serves those files from git. They never change, so nothing is watched and nothing can be written. */
export class RevisionFiles extends ReadOnlyFiles {
  constructor(private readonly workspace: Workspace) {
    super();
  }

  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    // A restored tab asks before the repositories are known.
    await this.workspace.ready;
    const { root, revision, run, path = '' } = revisionOf(uri) ?? {};
    const project = this.workspace.projects.find((it) => it.repo.workTree === root);
    const state = project?.runs.find((it) => it.run.id === run)?.state;
    if (state) return runPage(state);
    const [content] = project && revision ? await readBlobs(project.repo, [`${revision}:${path}`]) : [];
    if (!content) throw vscode.FileSystemError.FileNotFound(uri);
    return content;
  }
}
