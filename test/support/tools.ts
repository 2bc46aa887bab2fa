export {
  actionlintPath,
  flake8Path,
  gitCryptPath,
  gitLfsPath,
  goPath,
  ruffPath,
  sshKeygenPath,
} from '../../scripts/tools.mjs';
