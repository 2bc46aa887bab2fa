export { gitLfsPath, ruffPath } from '../../scripts/tools.mjs';
