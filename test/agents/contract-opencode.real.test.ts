import { agentContract } from './contract';

agentContract({ cli: 'opencode', pricesCalls: true });
