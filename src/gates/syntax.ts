import { isUtf8 } from 'node:buffer';
import { isRegularFile, readBlob } from '../git/objects';
import { isLfsPointer } from '../git/worktree/filters';
import { editedSubmodules } from '../git/worktree/submodule-edits';
import { findDebris } from './debris';
import type { Change, GateProblem, GateResult } from './gate';
import { findOrigins, type Version } from './history';
import { css } from './parsers/css';
import { csharp, go, java, php, ruby, rust } from './parsers/grammars';
import { javascript } from './parsers/javascript';
import { json } from './parsers/json';
import { hasTemplateTags, type Fault, type Source } from './parsers/parser';
import { python } from './parsers/python';
import { shell } from './parsers/shell';
import { yaml } from './parsers/yaml';

/** The first that covers a file reads it. Shell is last, as it also goes by a file's first line. */
export const PARSERS = { javascript, python, json, yaml, go, rust, java, csharp, ruby, php, css, shell };
const MAX_BYTES = 5 * 1024 * 1024;
export const FIXTURE_FOLDER = /(^|\/)(_*fixtures?_*|test[-_]?(data|fixtures))\//i;
const TEMPLATE_FOLDER = /(^|\/)_*templates?_*\/|\{\{/i;

interface Reading {
  source: Source;
  parsed: boolean;
  fault?: Fault;
  debris: Fault[];
}

/** Reads blobs, not files, so it also serves for a merged tree that no worktree shows. */
export async function checkSyntax(change: Change, signal?: AbortSignal): Promise<GateResult> {
  const present = change.files.filter((file) => file.after);
  const versions = present.flatMap(({ path, after }) =>
    isRegularFile(after) ? { path, oid: after.oid } : [],
  );
  const readings = await read(versions, change, signal);

  const suspects = [...readings.values()].filter((it) => it.fault ?? it.debris.length > 0);
  const origins = suspects.length > 0 ? await findOrigins(change) : new Map<string, Version>();
  const oldVersions = suspects.flatMap(({ source }) => origins.get(source.path) ?? []);
  const oldReadings = await read(oldVersions, change, signal);

  const result: GateResult = { problems: [], unchecked: [] };
  // Approved or not, this would point the submodule at a commit that it does not have.
  const edited = await editedSubmodules(change.place, change.files);
  for (const [path, message] of edited) result.problems.push({ path, message });
  for (const { path } of present.filter((file) => !edited.has(file.path))) {
    const reading = readings.get(path);
    const problem = reading && blame(reading, oldReadings.get(origins.get(path)?.path ?? ''));
    if (problem) result.problems.push(problem);
    else if (!reading?.parsed || reading.fault || reading.debris.length > 0) result.unchecked.push(path);
  }
  return result;
}

const conclusive = (faults: Fault[]) => faults.filter((fault) => !fault.inconclusive);

function blame({ source, fault, debris }: Reading, old: Reading | undefined): GateProblem | undefined {
  const { path, text, bytes } = source;
  // Tests need broken files.
  if (FIXTURE_FOLDER.test(path)) return undefined;
  const [added] = conclusive(debris).slice(conclusive(old?.debris ?? []).length);
  if (added) return { path, line: added.line, column: added.column, message: added.message };
  if (!fault || fault.inconclusive || old?.fault) return undefined;
  const isTemplate = TEMPLATE_FOLDER.test(path) && hasTemplateTags(text);
  // A video named .ts, or text in UTF-16.
  const isBinary = bytes.includes(0) && !isUtf8(bytes);
  if (isTemplate || isBinary) return undefined;
  return { path, line: fault.line, column: fault.column, message: fault.message };
}

async function read(
  versions: Version[],
  change: Change,
  signal?: AbortSignal,
): Promise<Map<string, Reading>> {
  const readings: Reading[] = [];
  for (const { path, oid } of versions) {
    const bytes = await readBlob(change.place, oid, path);
    if (bytes.length > MAX_BYTES || isLfsPointer(bytes)) continue;
    const source = { path, bytes, text: new TextDecoder().decode(bytes).replace(/\r\n?/g, '\n') };
    readings.push({ source, parsed: false, debris: bytes.includes(0) ? [] : findDebris(source) });
  }
  for (const parser of Object.values(PARSERS)) {
    signal?.throwIfAborted();
    const covered = readings.filter(({ source, parsed }) => !parsed && parser.covers(source));
    if (covered.length === 0) continue;
    const sources = covered.map((reading) => reading.source);
    const faults = await parser.parse(sources, change, signal);
    for (const [n, reading] of covered.entries()) Object.assign(reading, { parsed: true, fault: faults[n] });
  }
  return new Map(readings.map((reading) => [reading.source.path, reading]));
}
