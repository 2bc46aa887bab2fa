import { posix } from 'node:path';
import * as vscode from 'vscode';
import type { Repository } from '../../git/repository';
import { revisionUri, SCHEME } from '../documents/revisions';

/*
 * The version of a file that a finding is on, opened by itself. Tabs, Problems and breadcrumbs all show a file's name
 * and little else, so the name says whose it is. The extension stays last, for the highlighting.
 */

function asCopy(uri: vscode.Uri): vscode.Uri {
  const { dir, name, ext } = posix.parse(uri.path);
  const query = JSON.stringify({ ...(JSON.parse(uri.query) as object), file: uri.path.slice(1) });
  return uri.with({ path: posix.join(dir, `${name} (run's copy)${ext}`), query });
}

export const copyUri = (repo: Repository, commit: string, file: string): vscode.Uri =>
  asCopy(revisionUri(repo, commit, file));

/** Where a document's findings are listed. A side of a diff shares them with its copy. */
export function listedUri(uri: vscode.Uri): vscode.Uri {
  if (uri.scheme !== SCHEME) return uri;
  const { revision, file } = JSON.parse(uri.query || '{}') as Partial<Record<string, string>>;
  return revision && !file ? asCopy(uri) : uri;
}

export const isListedAt = (document: vscode.Uri, listed: vscode.Uri): boolean =>
  listedUri(document).toString() === listed.toString();
