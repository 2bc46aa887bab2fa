import { agentContract } from './contract';

agentContract({ cli: 'claude', pricesCalls: true });
