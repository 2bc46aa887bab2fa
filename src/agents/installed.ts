import { readdirSync } from 'node:fs';
import path from 'node:path';
import { knownAgent, type AgentName } from '../base/known-agents';
import { findProgram } from '../base/programs';

const USUAL_FOLDER = '.local/bin';
const EDITORS = [
  ...['.vscode', '.vscode-insiders', '.cursor'].flatMap((editor) => [editor, `${editor}-server`]),
  '.vscode-server-insiders',
  '.vscode-oss',
  '.local/share/code-server',
];

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    // An editor that is not installed, or not ours to read.
    return [];
  }
}

/** Newest first, since an editor leaves older versions lying for a while. */
function extensionFolders(home: string, id: string, inside: string): string[] {
  const installs = EDITORS.map((editor) => path.join(home, editor, 'extensions')).flatMap((folder) =>
    namesIn(folder)
      .filter((name) => name.startsWith(`${id}-`) && /\d/.test(name.charAt(id.length + 1)))
      .map((name) => ({ name, folder: path.join(folder, name, inside) })),
  );
  return installs
    .sort((a, b) => b.name.localeCompare(a.name, 'en', { numeric: true }))
    .flatMap(({ folder }) => [folder, ...namesIn(folder).map((platform) => path.join(folder, platform))]);
}

export const programOf = (name: AgentName): string => knownAgent(name).program ?? name;

/** Looks on PATH, then where installers put it, then in its VS Code extension. Runs nothing. */
export function findInstalled(name: AgentName): string | undefined {
  const program = programOf(name);
  const onPath = findProgram(program, '/');
  // Not homedir(), which would lead a process with a cleared environment back to the account's agents.
  const home = process.env[process.platform === 'win32' ? 'USERPROFILE' : 'HOME'];
  if (onPath || !home) return onPath;
  const { folder, extension } = knownAgent(name);
  return [
    ...[USUAL_FOLDER, ...(folder ? [folder] : [])].map((it) => path.join(home, it)),
    ...(extension ? extensionFolders(home, ...extension) : []),
  ]
    .map((it) => findProgram(path.join(it, program), '/'))
    .find(Boolean);
}
