import { clip, oneLine } from '../../base/text';
import type { LedgerEvent } from './ledger';
import { hasReviewed } from './panel';
import { quorumFor } from './reviews';
import { judgesOf, type Reviewer } from './spec';
import { panelsOf, type RunState } from './state';

/* An agent that merely lies installed must not block every run. One that the user chose, or the last one, does. */

function mark(state: RunState, isUnusable: (reviewer: Reviewer) => boolean | undefined): void {
  const { spec } = state;
  if (!spec?.reviewers.some((it) => it.detected)) return;
  const reviewers = spec.reviewers.map((it) => ({ ...it, unusable: isUnusable(it) || undefined }));
  state.spec = { ...spec, reviewers };
}

/** Goes on without a detected reviewer whose call shows that it cannot be used here. */
export function dropUnusableReviewer(state: RunState, event: LedgerEvent): void {
  if (event.type !== 'call-finished' || !event.failure) return;
  const { backend: name, failure } = event;
  if (failure.class !== 'auth' && !failure.unanswered) return;
  const judges = judgesOf(state.spec);
  const others = judges.filter((it) => it.name !== name);
  if (others.length === 0 || !judges.some((it) => it.name === name && it.detected)) return;
  const panels = panelsOf(state).map(([, panel]) => panel);
  if (panels.some((panel) => hasReviewed(panel, name))) return;

  mark(state, (it) => it.unusable ?? it.name === name);
  const listed = new Set(state.spec?.reviewers.map((it) => it.name));
  for (const panel of panels) {
    // A quorum that was missed before a reviewer was taken off the list stands.
    if ([...panel.vendors.keys()].every((it) => listed.has(it)))
      panel.quorum = Math.min(panel.quorum, quorumFor(others));
  }
  const cause = failure.class === 'auth' ? 'cannot sign in' : 'did not start as an agent';
  const notice =
    `${name} is installed but ${cause}, so the review goes on without it: ${clip(oneLine(failure.message), 160)} ` +
    'Fix that and dispatch the run again to get its review, or list the "reviewers" you want in .shardyard.yaml.';
  if (!state.notices.includes(notice)) state.notices.push(notice);
}

/** The user may have signed in since. */
export const retryUnusableReviewers = (state: RunState): void => mark(state, () => false);
