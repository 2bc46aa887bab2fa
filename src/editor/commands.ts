import * as vscode from 'vscode';
import { CHOICES } from '../run/journal/events';
import { decide, fixRun, reviewViolation } from './deciding';
import { dispatchPlan, materializePlan, raiseBudget, resumeRun } from './dispatching';
import { apply, cancel, showChanges } from './finishing';
import type { Host } from './host';
import { openAt, showFault } from './messages';
import { refinePlan } from './refining';
import { dispatchSkeleton } from './skeleton';
import { folderFrom, jobFrom, planFrom, projectFrom, runFrom } from './subjects';
import { configure } from './sidebar/tools-view';
import type { Subject } from './tree';
import type { Workspace } from './workspace';

export function registerCommands(host: Host): vscode.Disposable[] {
  const { workspace } = host;

  function command<T extends Subject>(
    name: string,
    find: (workspace: Workspace, args: unknown[], trait: string) => Promise<T | undefined>,
    trait: string,
    act: (host: Host, subject: T) => PromiseLike<unknown>,
  ) {
    return vscode.commands.registerCommand(`shardyard.${name}`, async (...args: unknown[]) => {
      let subject: T | undefined;
      try {
        await workspace.ready;
        workspace.refresh();
        subject = await find(workspace, args, trait);
        return subject && (await act(host, subject));
      } catch (error) {
        void showFault(error, workspace.log, subject?.project.repo.workTree);
        return undefined;
      }
    });
  }

  return [
    command('dispatchPlan', planFrom, 'plan', dispatchPlan),
    command('materialize', planFrom, 'plan', materializePlan),
    command('refinePlan', planFrom, 'plan', refinePlan),
    command('dispatchSkeleton', folderFrom, 'folder', dispatchSkeleton),
    command('configure', projectFrom, 'project', configure),
    command('raiseBudget', runFrom, 'overBudget', raiseBudget),
    command('resumeRun', runFrom, 'resumable', resumeRun),
    command('cancelRun', runFrom, 'cancellable', cancel),
    command('applyRun', runFrom, 'appliable', apply),
    command('showChanges', runFrom, 'changed', showChanges),
    command('openManifest', runFrom, 'run', async (_, { followed }) => {
      await openAt(vscode.Uri.file(followed.manifestFile));
    }),
    command('fixRun', runFrom, 'fixable', fixRun),
    command('reviewViolation', jobFrom, 'reject', reviewViolation),
    ...CHOICES.map((choice) =>
      command(choice, jobFrom, choice, (_, subject) => decide(host, subject, choice)),
    ),
    vscode.commands.registerCommand('shardyard.refresh', () => workspace.rediscover()),
  ];
}
