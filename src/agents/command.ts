import type { Adapter } from './adapter';

/** Any program that reads a prompt on stdin and answers on stdout. */
export const command: Adapter = {
  canResume: false,
  tierModels: new Map(),
  // Always set, so that a value inherited from an enclosing job is not taken for this job's.
  launch: ({ model = '', effort = '' }) => ({
    args: [],
    env: { SHARDYARD_MODEL: model, SHARDYARD_EFFORT: effort },
  }),
  listen: ({ role }) => ({
    // An implementer is judged by its files, so the end of its output is answer enough.
    report: ({ stdout, truncated }) =>
      truncated && role !== 'implement'
        ? { answer: '', error: 'printed too much to be read as one answer' }
        : { answer: stdout },
  }),
  readable: (line) => [line],
};
