import { clip, oneLine } from '../../base/text';
import {
  assumptionNotes,
  describeDelivery,
  optionLines,
  waitingMessages,
  type Escalation,
  type RunState,
} from '../../run';
import { toned, type Line } from '../terminal';

const MAX_GIST = 200;

/** The whole question, indented so that none of its lines can pass for Shardyard's. */
export const questionLines = (job: string, question: Escalation): Line[] => [
  toned('yellow', `${job} asks:`),
  ...[...question.reason.split('\n'), ...optionLines(question)].map((line) => `      ${line}`),
];

export const gistOf = (message: string): string => clip(oneLine(message), MAX_GIST);

/** The messages that still wait for their agents, and what agents have guessed. */
export const remarkLines = (state: RunState, live: boolean): Line[] => [
  ...[...state.jobs].flatMap(([id, job]) => {
    const gets = describeDelivery(state, id, live) === 'now' ? 'is getting' : 'has yet to get';
    return waitingMessages(job).map((text) => `${id} ${gets} your message: ${gistOf(text)}`);
  }),
  ...assumptionNotes(state).map((it) => toned('yellow', oneLine(it))),
];
