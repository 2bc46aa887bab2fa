import { posix } from 'node:path';
import { isPackageManifest } from '../lockfiles';

// What is left out is listed, and not what is taken, so that a language unknown here still gets its jobs.
const NOT_SOURCE = new Set(
  [
    'md mdx markdown rst adoc txt text rtf org tex pdf doc docx',
    'json jsonc json5 jsonl ndjson yaml yml toml ini cfg conf properties env xml plist csv tsv dat db sqlite',
    'parquet pkl npy xls xlsx ipynb po pot mo lock lockb sum mod resolved snap golden log map patch diff',
    'png jpg jpeg gif webp ico bmp svg mp3 mp4 wav webm ttf otf woff woff2 zip tar gz tgz xz jar whl',
    'pyc pyo pyi typed class o a so dylib dll exe bin wasm pem crt key bak orig tmp swp example sample in',
    'csproj fsproj sln gradle gemspec cabal cmake iml',
  ].flatMap((group) => group.split(' ')),
);

const TESTS = [
  /^(tests?|conftest)\.|^test[_-]|[._-]tests?\.|\.(spec|cy|e2e(-spec)?)\.|\.(t|bats|feature)$/i,
  /(_spec|^spec_helper)\.(rb|lua|cr|exs)$|_SUITE\.erl$|Spec\.(scala|kt|groovy|swift|hs)$/,
  /\wTests?\.(java|kt|scala|groovy|cs|fs|vb|swift|m|php|cpp|cc)$|^Test[A-Z]\w*\.(java|kt|cs)$/,
];
const INDEX = /^(__init__\.py|index\.[cm]?[jt]s|mod\.(rs|ts)|doc\.go|(package|module)-info\.java)$/i;
const GENERATED = /\.(min|generated|gen|g|pb|freezed|designer|d)\.\w+$|_(pb2(_grpc)?|generated)\.\w+$/i;
const SET_UP = /^setup\.py$|\.gradle\.kts$|\.config\.[cm]?[jt]s$|^[A-Z][A-Z_-]+$|^[A-Z]\w*file$/;

const FOLDER_ANYWHERE =
  /^(\..+|tests?|__(tests|mocks|snapshots|pycache|generated)__|testdata|fixtures|generated|node_modules|vendor|third[_-]party|site-packages|venv|dist|.+\.tests)$/i;
// Deeper down, these are ordinary names for a module.
const FOLDER_ON_TOP = /^(specs?|e2e|docs?|build|target|out|coverage)$/i;

/** The path from `folder`, which is empty or "." for the repository's root. */
export const pathFrom = (folder: string, path: string): string => posix.relative(`/${folder}`, `/${path}`);

/** Whether a file may get a job, by its path. Only the folders below the skeleton's `folder` count. */
export function isSkeletonSource(path: string, folder = ''): boolean {
  const folders = pathFrom(folder, path).split('/');
  const name = folders.pop() ?? '';
  if (folders.some((it) => FOLDER_ANYWHERE.test(it)) || FOLDER_ON_TOP.test(folders[0] ?? '')) return false;
  if (name.startsWith('.') || name.endsWith('~') || isPackageManifest(name)) return false;
  if (NOT_SOURCE.has(posix.extname(name).slice(1).toLowerCase())) return false;
  return ![...TESTS, INDEX, GENERATED, SET_UP].some((form) => form.test(name));
}

const GENERATED_MARK = /^\W*(@generated\b|(code |auto-?)?generated\b.*\bdo not edit\b)/im;
const MAY_BE_INDEX = /^(index\.[jt]sx|lib\.rs)$/;
const DEFINITION = /\b(function|class|const|fn|struct|enum|trait|impl)\b|=>/;

/** What only the text can tell about a file whose path passed. */
export function holdsSource(path: string, text: string): boolean {
  const name = posix.basename(path);
  if (text.includes('\0') || GENERATED_MARK.test(text.slice(0, 1000))) return false;
  if (MAY_BE_INDEX.test(name)) return DEFINITION.test(text);
  return name.includes('.') || text.startsWith('#!');
}
