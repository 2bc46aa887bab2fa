import type { Adapter } from './adapter';

export const ocr: Adapter = {
  canResume: false,
  tierModels: new Map(),
  launch: ({ range }) => ({
    args: ['review', '--format', 'json', ...(range ? ['--from', range.base, '--to', range.commit] : [])],
    input: '',
  }),
  listen: () => ({ report: () => ({ answer: '', error: 'gave an answer that was not read' }) }),
  readable: (line) => [line],
};
