import { agentContract } from './contract';

agentContract({ cli: 'copilot', speaksAcp: true, stopsAtRefusal: true, retriesOfKey: 2 });
