import { agentContract } from './contract';

agentContract({ cli: 'qwen', speaksAcp: true, retriesOfLimit: 6 });
