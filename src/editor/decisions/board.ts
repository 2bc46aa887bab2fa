import { createHash } from 'node:crypto';
import type * as vscode from 'vscode';
import { count } from '../../base/text';
import type { FollowedRun } from '../workspace/followed-run';
import type { Workspace } from '../workspace/workspace';
import type { Card } from './card';
import type { Tone } from './protocol';
import { cardsOf } from './run-cards';

const HIDDEN = 'hiddenCards';
const MAX_HIDDEN = 500;
const URGENCY: Tone[] = ['ask', 'failed', 'ready', 'quiet'];

/** The cards of all runs, without those that the user has put away. The view, its badge and the status bar share it. */
export class Board {
  private readonly known = new WeakMap<FollowedRun, { version: number; cards: Card[] }>();

  constructor(
    private readonly workspace: Workspace,
    private readonly memory: vscode.Memento,
  ) {}

  get cards(): Card[] {
    const hidden = new Set(this.hidden);
    return this.workspace.runs
      .flatMap((run) => {
        const { version } = run.followed;
        const earlier = this.known.get(run.followed);
        const now = earlier?.version === version ? earlier : { version, cards: cardsOf(run) };
        this.known.set(run.followed, now);
        return now.cards;
      })
      .filter((card) => !card.canHide || !hidden.has(momentOf(card)))
      .sort((a, b) => URGENCY.indexOf(a.tone) - URGENCY.indexOf(b.tone));
  }

  /** What waits for the user, or undefined when nothing does. */
  get waiting() {
    const cards = this.cards.filter(({ tone }) => tone === 'ask' || tone === 'failed');
    const sum = (tone: Tone) => cards.reduce((n, it) => n + (it.tone === tone ? (it.counts ?? 1) : 0), 0);
    const [asks, failures] = [sum('ask'), sum('failed')];
    const words = [asks > 0 && count(asks, 'decision'), failures > 0 && count(failures, 'failure')];
    const runs = [...new Set(cards.map((it) => it.subject.followed))];
    const total = asks + failures;
    return total > 0 ? { total, failures, text: words.filter(Boolean).join(', '), runs } : undefined;
  }

  async hide(card: Card): Promise<void> {
    await this.memory.update(HIDDEN, [...this.hidden, momentOf(card)].slice(-MAX_HIDDEN));
    this.workspace.refresh(true);
  }

  private get hidden(): string[] {
    return this.memory.get(HIDDEN, []);
  }
}

/** A hidden card returns when it has news, or after the user has acted on its run: another try may fail in the same words. */
function momentOf({ key, heading, reasons, subject: { followed } }: Card): string {
  const { requests, resumes, dispatchedAt } = followed.state ?? {};
  const moment = [followed.run.folder, dispatchedAt, requests?.size, resumes, key, heading, reasons];
  return createHash('sha256').update(JSON.stringify(moment)).digest('base64');
}
