import * as vscode from 'vscode';
import { tokenFromEnvironment, type GitHubRepo } from '../github/client';

const SCOPES = ['repo'];

/** A sign-in belongs to one server, and is never sent to another. */
function providerFor({ host, apiUrl }: GitHubRepo): string | undefined {
  if (host === 'github.com') return apiUrl === 'https://api.github.com' ? 'github' : undefined;
  const server = vscode.workspace.getConfiguration('github-enterprise').get<string>('uri') ?? '';
  return URL.canParse(server) && new URL(server).hostname === host ? 'github-enterprise' : undefined;
}

async function tokenFor(repo: GitHubRepo, options: vscode.AuthenticationGetSessionOptions) {
  const provider = tokenFromEnvironment() ? undefined : providerFor(repo);
  if (!provider) return undefined;
  return (await vscode.authentication.getSession(provider, SCOPES, options))?.accessToken;
}

/** Undefined when the environment has a token, or the editor has no sign-in for that server. Rejects if the user declines. */
export const signIn = (repo: GitHubRepo): Promise<string | undefined> =>
  tokenFor(repo, { createIfNone: true });

/** Never asks. Some builds of the editor have no GitHub sign-in at all, and CI is then read without one. */
export const existingSignIn = (repo: GitHubRepo): Promise<string | undefined> =>
  tokenFor(repo, { silent: true }).catch(() => undefined);
