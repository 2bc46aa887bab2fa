export { flake8Path, gitLfsPath, goPath, ruffPath } from '../../scripts/tools.mjs';
