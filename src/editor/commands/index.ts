import * as vscode from 'vscode';
import { CHOICES } from '../../gates/gate';
import { apply, applyAs } from './apply';
import { showChanges } from '../documents/changes';
import { continueRun } from './continue';
import { cancel, halt, handBackJob, retryRun, takeOverJob, unpause } from './controls';
import { decide, requestFix, reviewViolation } from './decide';
import { dispatchPlan, materializePlan, raiseBudget, resumeRun } from './dispatch';
import { openExample } from './example';
import { plainCommand, trustedCommand } from './handlers';
import type { Host } from '../host';
import { runOrJobFrom, showSummary, showWorkSoFar, tryIt } from './looking';
import { openAt } from '../messages';
import { chooseReviewers } from '../models/choosing';
import { newPlan, revisePlan } from './new-plan';
import { openPullRequest } from './pull-request';
import { refinePlan } from './refine';
import { openReport, reviewChanges } from './review';
import { configure } from '../sidebar/tools-view';
import { dispatchSkeleton } from './skeleton';
import { addresseeFrom, tell } from './tell';
import type { ScopeThreads } from '../documents/scope-threads';
import { disputeFrom, folderFrom, jobFrom, planFrom, projectFrom, runFrom, pathFrom } from './subjects';
import { openTranscript } from '../documents/transcripts';
import type { Subject } from '../sidebar/row';
import type { Workspace } from '../workspace/workspace';
import { syncRun } from './sync';
import { rework } from './rework';

export function registerCommands(
  host: Host,
  scopeThreads: ScopeThreads,
  context: vscode.ExtensionContext,
): vscode.Disposable[] {
  const { workspace } = host;

  /** `trait` says which subjects to offer when the command is given none. */
  const command = <T extends Subject>(
    name: string,
    find: (workspace: Workspace, args: unknown[], trait: string) => Promise<T | undefined>,
    trait: string,
    act: (host: Host, subject: T) => PromiseLike<unknown>,
  ) =>
    trustedCommand(
      workspace,
      name,
      (args) => find(workspace, args, trait),
      (subject) => act(host, subject),
    );
  const plain = (name: string, act: () => unknown) => plainCommand(workspace, name, act);

  const { executeCommand } = vscode.commands;
  return [
    command('newPlan', projectFrom, 'project', newPlan),
    command('revisePlan', planFrom, 'plan', revisePlan),
    command('dispatchPlan', planFrom, 'plan', dispatchPlan),
    command('materialize', planFrom, 'plan', materializePlan),
    command('refinePlan', planFrom, 'plan', refinePlan),
    command('dispatchSkeleton', folderFrom, 'folder', dispatchSkeleton),
    command('configure', projectFrom, 'project', configure),
    command('chooseModels', projectFrom, 'project', chooseReviewers),
    command('reviewChanges', projectFrom, 'project', reviewChanges),

    command('raiseBudget', runFrom, 'overBudget', raiseBudget),
    command('resumeRun', runFrom, 'resumable', resumeRun),
    command('pauseRun', runFrom, 'pausable', halt('pause')),
    command('unpauseRun', runFrom, 'paused', unpause),
    command('retryRun', runFrom, 'retriable', retryRun),
    command('cancelRun', runFrom, 'cancellable', cancel),
    command('syncRun', runFrom, 'behind', syncRun),
    command('applyRun', runFrom, 'appliable', apply),
    command('applyRunAs', runFrom, 'committable', applyAs),
    command('createPullRequest', runFrom, 'publishable', openPullRequest),
    command('continueRun', runFrom, 'continuable', continueRun),
    command('fixRun', runFrom, 'fixable', requestFix),
    command('showChanges', runFrom, 'changed', showChanges),
    command('showWorkSoFar', runOrJobFrom, 'unlanded', showWorkSoFar),
    command('tryIt', runOrJobFrom, 'changed', tryIt),
    command('showSummary', runFrom, 'publishable', showSummary),
    command('openReport', runFrom, 'reviewed', openReport),
    command('openManifest', runFrom, 'planned', async (_, { followed }) => {
      await openAt(vscode.Uri.file(followed.manifestFile));
    }),

    ...['tell', 'answer'].map((name) => command(name, addresseeFrom, name, tell)),
    command('pauseJob', jobFrom, 'pause', halt('pause')),
    command('unpauseJob', jobFrom, 'unpause', unpause),
    command('cancelJob', jobFrom, 'cancel', halt('cancel')),
    command('takeOver', jobFrom, 'takeOver', takeOverJob),
    command('openWorktree', jobFrom, 'takenOver', takeOverJob),
    command('handBack', jobFrom, 'handBack', handBackJob),
    command('openTranscript', jobFrom, 'called', (_, subject) => openTranscript(subject)),

    command('reviewViolation', jobFrom, 'decide', (_, subject) =>
      reviewViolation(host, subject, scopeThreads),
    ),
    ...CHOICES.map((choice) =>
      command(choice, jobFrom, choice, (_, subject) => decide(host, subject, choice)),
    ),
    ...(['redo', 'remove', 'undo'] as const).map((choice) =>
      command(choice, jobFrom, choice, (_, subject) => rework(host, subject, choice)),
    ),
    command('runToTheEnd', jobFrom, 'runToTheEnd', (_, subject) => decide(host, subject, 'approve', true)),
    ...(['approve', 'drop'] as const).map((choice) =>
      command(`${choice}Path`, pathFrom, choice, (_, subject) => decide(host, subject, choice)),
    ),
    command('settleDisagreement', disputeFrom, 'disputed', (_, { followed, finding }) =>
      executeCommand('shardyard.takeSide', followed.run.id, finding, followed.run.repo.workTree),
    ),

    plain('refresh', () => workspace.rediscover()),
    plain('showLog', () => workspace.log.show()),
    plain('openExample', () => openExample(context.asAbsolutePath('examples/split-bill'))),
    plain('openWalkthrough', async () => {
      const open = () => executeCommand('workbench.action.openWalkthrough', `${context.extension.id}#start`);
      // VS Code reads extensions' walkthroughs only when first asked for one, and shows its own meanwhile.
      await open();
      await open();
    }),
  ];
}
