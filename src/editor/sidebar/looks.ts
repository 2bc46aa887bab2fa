import * as vscode from 'vscode';
import { amountOf, formatAmount } from '../../base/amounts';
import { clip } from '../../base/text';
import { CAUSES, type Situation, type Spending, type Standing } from '../../run';
import { icon, ICONS, type Row } from './row';

/* How each state of a job or run shows: its words, icon, colour and badge. */

const SCHEME = 'shardyard-state';

const MARKS = {
  needsYou: { badge: '?', colour: 'list.warningForeground' },
  failed: { badge: '!', colour: 'list.errorForeground' },
  running: { badge: '●', colour: 'textLink.foreground' },
  ready: { badge: '✓', colour: 'gitDecoration.addedResourceForeground' },
  absent: { badge: undefined, colour: 'list.deemphasizedForeground' },
};

type Look = [words: string, icon: vscode.ThemeIcon, mark?: keyof typeof MARKS];

const SPINNER = icon('loading~spin', MARKS.running.colour);

/** In the order in which a run lists its jobs. */
const JOBS: Record<Standing['is'], Look> = {
  needsYou: ['Needs you', ICONS.warning, 'needsYou'],
  failed: ['Failed', ICONS.failed, 'failed'],
  takenOver: ['With you', icon('person', MARKS.needsYou.colour), 'needsYou'],
  running: ['Running', SPINNER, 'running'],
  sent: ['Waits for a worker', icon('watch')],
  checking: ['Checking', SPINNER, 'running'],
  interrupted: ['Interrupted', ICONS.paused, 'needsYou'],
  unwatched: ['Unwatched', icon('eye-closed', MARKS.needsYou.colour), 'needsYou'],
  paused: ['Paused', ICONS.paused],
  next: ['Next', icon('arrow-circle-right', MARKS.running.colour)],
  waiting: ['Waits', icon('watch')],
  cancelled: ['Cancelled', icon('circle-slash'), 'absent'],
  unchecked: ['Unchecked', icon('unverified', MARKS.needsYou.colour)],
  done: ['Done', ICONS.passed],
  skipped: ['Skipped', icon('debug-step-over', 'disabledForeground'), 'absent'],
  unselected: ['Not selected', icon('dash', 'disabledForeground'), 'absent'],
};

const RUNS: Record<Situation | 'reviewBlocks' | 'conflicts' | 'stalled' | 'unreadable', Look> = {
  undispatched: ['Not started', ICONS.waiting],
  working: JOBS.running,
  needsDecision: JOBS.needsYou,
  needsBudget: ['Needs budget', ICONS.warning, 'needsYou'],
  paused: JOBS.paused,
  interrupted: JOBS.interrupted,
  stalled: ['Stopped', ICONS.failed, 'failed'],
  unreadable: ['Unreadable', ICONS.failed, 'failed'],
  planRefused: ['Plan refused', ICONS.failed, 'failed'],
  failed: JOBS.failed,
  reviewBlocks: ['Blocked by review', icon('comment-discussion', MARKS.needsYou.colour), 'needsYou'],
  conflicts: ['Conflicts', ICONS.warning, 'needsYou'],
  notReady: ['Not ready', ICONS.warning, 'needsYou'],
  ready: ['Ready to apply', icon('pass-filled', 'testing.iconPassed'), 'ready'],
  nothingToApply: ['Finished', ICONS.passed],
  applied: ['Applied', icon('git-merge', 'charts.purple')],
  cancelled: JOBS.cancelled,
};

export type RunLook = keyof typeof RUNS;

const ORDER = Object.keys(JOBS);

/** A job that goes from the queue to its agent, and on to the gates, keeps its place. */
export const rankOf = ({ is }: Standing): number =>
  ORDER.indexOf(is === 'sent' || is === 'checking' ? 'running' : is);

/** A numbered task is known by its number. */
export const shortId = (id: string): string => id.replace(/^task-(?=\d)/, '#');

/** `~` marks an estimate, and `+` a sum that lacks some calls. */
export function shortCost(spending: Spending | undefined): string {
  const { usd } = amountOf(spending);
  if (usd === undefined) return '';
  return `${spending?.estimated ? '~' : ''}${formatAmount({ usd })}${spending?.costUnknown ? '+' : ''}`;
}

function reasonOf(standing: Standing): string {
  if (standing.is !== 'next' && standing.is !== 'waiting') return '';
  const [first, ...others] = standing.jobs.map((id) => clip(shortId(id), 14));
  const all = [first, ...others].join(', ');
  const jobs = all.length > 14 && others.length > 0 ? `${first} +${others.length}` : all;
  if (standing.is === 'next') return jobs ? `after ${jobs}` : 'in line';
  const { wait } = standing;
  if (!wait) return `for ${jobs}`;
  if (wait.on === 'clock') return `out ${CAUSES[wait.cause]}`;
  if ('backend' in wait) return `for ${wait.backend}`;
  return `for ${{ decision: 'you', dispatch: 'dispatch', hold: 'budget', budget: 'budget' }[wait.on]}`;
}

function rowLook([words, themeIcon, mark]: Look, facts: string[]): Pick<Row, 'label' | 'icon' | 'resource'> {
  return {
    label: [words, ...facts].filter(Boolean).join(' '),
    icon: themeIcon,
    resource: mark && vscode.Uri.from({ scheme: SCHEME, path: `/${mark}` }),
  };
}

/** The label is the state and `facts`, so that a long name cannot push them out of sight. */
export const jobLook = (standing: Standing, ...facts: string[]) =>
  rowLook(JOBS[standing.is], [reasonOf(standing), ...facts]);

export const runLook = (look: RunLook, ...facts: string[]) => rowLook(RUNS[look], facts);

/** A tree row can have a colour and a badge only as the decoration of a resource. */
export const registerMarks = (): vscode.Disposable =>
  vscode.window.registerFileDecorationProvider({
    provideFileDecoration({ scheme, path }) {
      if (scheme !== SCHEME) return undefined;
      const { badge, colour } = MARKS[path.slice(1) as keyof typeof MARKS];
      return new vscode.FileDecoration(badge, undefined, new vscode.ThemeColor(colour));
    },
  });
