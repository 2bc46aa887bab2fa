import { agentContract } from './contract';

agentContract({ cli: 'gemini' });
