import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { toolCache } from '../../scripts/tools.mjs';

/** Debian's stable releases freeze each package's version, but for security fixes. */
const RELEASE = 'trixie';
const EARLIER_RELEASE = 'bookworm';

/** `src:` marks a source package. Those in both releases also give real edits of their files. */
const IN_BOTH_RELEASES = `
  golang-github-spf13-cobra-dev golang-github-prometheus-client-golang-dev golang-google-grpc-dev
  librust-tokio-dev librust-syn-dev librust-serde-json-dev librust-rayon-dev librust-cargo-dev
  src:guava-libraries src:junit5 src:libcommons-lang3-java src:keepass2 src:thrift
  ruby-activerecord ruby-rack jekyll puppet-agent wordpress composer phpunit php-twig php-symfony-console
  bash-completion git-extras dracut-core src:git ansible-core ansible-lint python3-django python3-rich`;
const IN_ONE_RELEASE = `
  golang-github-samber-lo-dev librust-axum-dev librust-clap-builder-dev rubocop src:dnlib python3-pydantic
  src:ansible-lint src:prometheus golang-golang-x-tools-dev librust-regex-automata-dev librust-hyper-dev
  librust-nix-dev ruby-actionpack php-symfony-http-kernel src:protobuf devscripts`;
const FROM_NPM = `
  react-native@0.81.4 rxjs@7.8.2 webpack@5.101.3 effect@3.17.13 @capacitor/android@7.4.3 edge-js@26.1.0
  com.cysharp.unitask@2.2.5 com.github.asus4.onnxruntime@0.4.9
  bootstrap@5.3.8 @picocss/pico@2.1.1 open-props@1.7.16 @radix-ui/themes@3.2.1 @mantine/core@8.3.1`;

const cache = path.join(toolCache, 'syntax-sources');
const words = (text) => text.trim().split(/\s+/);
const run = (cwd, program, ...args) => execFileSync(program, args, { cwd, encoding: 'utf8', stdio: 'pipe' });

/** Fills the folder under another name first, so that a broken download is never taken for a whole one. */
function cached(name, fill) {
  const folder = path.join(cache, name.replace(/[/:]/g, '-'));
  if (existsSync(folder)) return folder;
  console.error(`Fetching ${name} into ${cache}`);
  mkdirSync(cache, { recursive: true });
  const own = mkdtempSync(`${folder}.`);
  try {
    renameSync(fill(own), folder);
  } finally {
    rmSync(own, { recursive: true, force: true });
  }
  return folder;
}

/** Uses the machine's mirror with package lists of its own, so it needs no root and installs nothing. */
function aptOptions(release) {
  const optionsIn = (folder) =>
    [
      `Etc::SourceList=${folder}/sources.list`,
      'Etc::SourceParts=-',
      `State::Lists=${folder}/lists`,
      `Cache=${folder}`,
    ].map((option) => `-oDir::${option}`);
  const lists = cached(`lists-${release}`, (folder) => {
    const [mirror] = words(
      run(folder, 'apt-get', 'indextargets', '--format', '$(REPO_URI)', 'Label: Debian'),
    );
    if (!mirror)
      throw new Error('apt knows no Debian mirror. Run apt-get update, or name folders to measure.');
    const entry = `[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] ${mirror} ${release} main`;
    mkdirSync(path.join(folder, 'lists'));
    writeFileSync(path.join(folder, 'sources.list'), `deb ${entry}\ndeb-src ${entry}\n`);
    run(folder, 'apt-get', ...optionsIn(folder), '--error-on=any', 'update');
    return folder;
  });
  return optionsIn(lists);
}

function unpack(folder, pattern) {
  const archive = readdirSync(folder).find((name) => pattern.test(name));
  mkdirSync(path.join(folder, 'files'));
  if (archive.endsWith('.deb')) run(folder, 'dpkg-deb', '--extract', archive, 'files');
  else run(folder, 'tar', '-xf', archive, '-C', 'files', '--strip-components=1');
  return path.join(folder, 'files');
}

const fromDebian = (name, release) =>
  cached(`${name}@${release}`, (folder) => {
    const command = name.startsWith('src:') ? ['source', '--tar-only', name.slice(4)] : ['download', name];
    run(folder, 'apt-get', ...aptOptions(release), ...command);
    return unpack(folder, /\.deb$|\.orig\.tar\.\w+$/);
  });

const fromNpm = (spec) =>
  cached(spec, (folder) => {
    run(folder, 'npm', 'pack', '--ignore-scripts', spec);
    return unpack(folder, /\.tgz$/);
  });

export const fetchProjects = () => [
  ...words(IN_BOTH_RELEASES).map((name) => ({
    folder: fromDebian(name, RELEASE),
    earlier: fromDebian(name, EARLIER_RELEASE),
  })),
  ...words(IN_ONE_RELEASE).map((name) => ({ folder: fromDebian(name, RELEASE) })),
  ...words(FROM_NPM).map((spec) => ({ folder: fromNpm(spec) })),
];
