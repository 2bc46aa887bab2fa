import { posix } from 'node:path';
import { listSome } from '../../base/text';
import { listAlong } from '../../git/trees';
import type { Change } from '../gate';
import type { Hold } from './hold';

const FOLDER =
  /(^|\/)((\w+[-_.])?migrations?|migrate|drizzle|evolutions|alembic\/versions|db\/changelog)(\/|$)/i;
const PROSE = /(^|\/)docs?\/|\.(mdx?|rst|txt|adoc)$/i;
const FLYWAY = /^V(\d+(?:[._]\d+)*)__(.*)/;
/** A padded counter, or a number that may have parts as a time has. */
const NUMBERED = /^[vm]?(0\d+|\d+(?:[-_.]\d+)*)([-_.].*|$)/i;
/** A migration's way back, its test and its other formats share its number. */
const COMPANION = /([-_](up|down|rollback|undo|revert|test|spec|snapshot))?(\..*)?$/i;
const DAY = /^20\d\d(\.\d+\.\d+|\d{4})$/;

interface Migration {
  folder: string;
  /** A file, or a folder as Prisma and Diesel have. */
  entry: string;
  written: string;
  number: string;
  name: string;
}

function migrationOf(file: string): Migration | undefined {
  if (PROSE.test(file)) return undefined;
  const parts = file.split('/');
  for (const [at, entry] of parts.entries()) {
    const folder = parts.slice(0, at).join('/');
    const [, written, rest = ''] =
      FLYWAY.exec(entry) ?? (FOLDER.test(folder) ? NUMBERED.exec(entry) : null) ?? [];
    // A folder that is only a number groups the migrations of a year or a release.
    if (written === undefined || (rest === '' && at < parts.length - 1)) continue;
    const number = written.split(/[-_.]/).map(BigInt).join('.');
    return { folder, entry, written, number, name: rest.replace(COMPANION, '').replace(/^[-_]+/, '') };
  }
  return undefined;
}

const clash = (a: Migration, b: Migration) =>
  a.folder === b.folder && a.number === b.number && a.name !== b.name;

/** The new migrations whose number another in their folder has. */
export async function findMigrationClashes({ place, base, tree, files }: Change): Promise<Hold[]> {
  const added = files.flatMap(({ path, before }) => {
    const migration = before ? undefined : migrationOf(path);
    return migration ? { path, ...migration } : [];
  });
  if (added.length === 0) return [];
  const isOnTheWay = (folder: string) => added.some((it) => `${it.folder}/`.startsWith(`${folder}/`));
  const listed = async (revision: string) =>
    (await listAlong(place, revision, isOnTheWay)).flatMap((it) => migrationOf(it) ?? []);
  const [old, all] = await Promise.all([listed(base), listed(tree)]);

  return added.flatMap((it): Hold[] => {
    const earlier = old.filter(({ folder }) => folder === it.folder);
    const duplicates = all
      .filter((other) => clash(it, other))
      .map((other) => posix.join(other.folder, other.entry));
    if (
      duplicates.length === 0 ||
      earlier.some(({ number, name }) => number === it.number && name === it.name)
    )
      return [];
    // Some projects name migrations by the day, and have several on one.
    if (DAY.test(it.number) && earlier.some((a) => earlier.some((b) => clash(a, b)))) return [];
    const reason = `has the migration number ${it.written}, as ${listSome(duplicates, 3)} does`;
    const advice = 'Give it the next free number, and correct whatever names it or the migration before it.';
    return [{ rule: 'migration', path: it.path, reason, advice }];
  });
}
