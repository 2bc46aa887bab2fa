import { agentContract } from './contract';

agentContract({ cli: 'copilot', speaksAcp: true, retriesOfKey: 2 });
