export {
  actionlintPath,
  flake8Path,
  gitLfsPath,
  goPath,
  ruffPath,
  sshKeygenPath,
} from '../../scripts/tools.mjs';
