/** A command that a card offers while its job or run has `trait`. */
export interface Button {
  trait?: string;
  /** Without `shardyard.`, unless it has a dot. It is given the card's subject. */
  command: string;
  title: string;
  hint?: string;
  /** More for the command, beside `subject`. */
  with?: Record<string, unknown>;
  /** On a run's card, the job that it acts on. */
  about?: { job: string };
  /** Shown as a link, below the buttons. */
  minor?: boolean;
}

/** For a job that waits for the user or has failed. The traits are those of `jobTraits`; the first that holds leads. */
export const JOB_BUTTONS: Button[] = [
  { trait: 'lacksSecret', command: 'takeOver', title: 'Take over', hint: 'Write the value yourself' },
  { trait: 'handBack', command: 'handBack', title: 'Hand back', hint: 'Have your edits checked and added' },
  { trait: 'approve', command: 'approve', title: 'Approve', hint: 'Allow these files' },
  { trait: 'drop', command: 'drop', title: 'Drop', hint: 'Leave these files out, and keep the rest' },
  { trait: 'retry', command: 'retry', title: 'Retry…', hint: 'Call the agent again, with a note' },
  {
    trait: 'reject',
    command: 'reject',
    title: 'Reject job',
    hint: 'Fail the job. Those that need it wait.',
    minor: true,
  },
  { trait: 'undo', command: 'undo', title: 'Undo reject', hint: 'Decide about its changes again' },
  { trait: 'runToTheEnd', command: 'runToTheEnd', title: 'Approve, and run to the end', minor: true },
  { trait: 'takenOver', command: 'openWorktree', title: 'Open worktree', minor: true },
  { trait: 'called', command: 'openTranscript', title: 'Transcript', minor: true },
  { trait: 'skip', command: 'skip', title: 'Skip job', hint: 'Go on without it', minor: true },
];

/** For a run that has stopped or ended. The traits are those of `runTraits`. */
export const RUN_BUTTONS: Button[] = [
  { trait: 'ready', command: 'applyRun', title: 'Apply', hint: 'Bring the result into your branch' },
  { trait: 'fixable', command: 'fixRun', title: 'Fix with an agent' },
  { trait: 'retriable', command: 'retryRun', title: 'Retry' },
  { trait: 'paused', command: 'unpauseRun', title: 'Resume' },
  { trait: 'resumable', command: 'resumeRun', title: 'Dispatch again' },
  { trait: 'hasFindings', command: 'workbench.panel.markers.view.focus', title: 'Show findings' },
  { trait: 'changed', command: 'showChanges', title: 'Open changes', minor: true },
  { trait: 'changed', command: 'tryIt', title: 'Try it', minor: true },
  { trait: 'ready', command: 'createPullRequest', title: 'Pull request', minor: true },
];

export const thatHold = (buttons: Button[], traits: string[]): Button[] =>
  buttons.filter(({ trait }) => trait === undefined || traits.includes(trait));
