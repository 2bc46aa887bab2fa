export { ruffPath } from '../../scripts/tools.mjs';
