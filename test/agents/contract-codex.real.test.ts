import { agentContract } from './contract';

agentContract({ cli: 'codex' });
