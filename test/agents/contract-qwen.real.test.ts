import { agentContract } from './contract';

// It waits out a rate limit by itself for over a minute.
agentContract({ cli: 'qwen', speaksAcp: true, givesUpSoon: false });
