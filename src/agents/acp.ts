import { SetupError } from '../base/errors';
import type { Adapter } from './adapter';
import { command } from './command';

export const acp: Adapter = {
  ...command,
  launch() {
    throw new SetupError('This version cannot run a backend of kind "acp".');
  },
};
