import { LINE_RESOLUTIONS, type Criticality, type Disposition, type VendorFinding } from '../../base/finding';
import { withoutUndefined } from '../../base/values';
import { fieldsOf, textOf, toWord, vocabulary, type Fields } from './fields';
import { readLineRange, readLocation } from './locations';

const TYPES = vocabulary({
  correctness: 'bug logic defect error functional testability consistency',
  security: 'vulnerability vuln',
  performance: 'perf efficiency',
  style: 'lint formatting convention clarity readability',
  architecture: 'design structure completeness feasibility scope parallelizability assumptions',
});

const CRITICALITY = vocabulary<Criticality>({
  critical: 'blocker blocking fatal p0',
  high: 'major important error severe p1',
  medium: 'moderate warning nit p2',
  low: 'minor trivial optional suggestion info fyi note none positive praise p3',
});

const DISPOSITION = vocabulary<Disposition>({
  fix: 'must_fix should_fix block reject',
  regenerate: 'rewrite redo',
  accept: 'accepted acknowledge acknowledged ack approve ignore defer wontfix',
  escalate: 'discuss',
});

/** The `Critical:` or `[nit]` with which some reviewers open a description. */
export const SEVERITY_PREFIX = new RegExp(
  String.raw`^[\s*[]*(${[...CRITICALITY.keys()].join('|')})\**[:\]][\s*]*`,
  'i',
);

function grade(fields: Fields, description: string) {
  const labels = [
    ...['criticality', 'severity', 'priority'].map((name) => textOf(fields, name)),
    SEVERITY_PREFIX.exec(description)?.[1],
  ];
  const label = labels.map((text) => toWord(text)).find((word) => CRITICALITY.has(word)) ?? 'medium';
  const criticality = CRITICALITY.get(label) ?? 'medium';
  const implied = criticality === 'low' || label === 'nit' ? 'accept' : 'fix';
  return { criticality, disposition: DISPOSITION.get(toWord(textOf(fields, 'disposition'))) ?? implied };
}

function locate(fields: Fields) {
  const all = { ...fieldsOf(fields.location), ...fields };
  const spelled = textOf(all, 'file_path', 'file', 'path', 'filename', 'location');
  const location = spelled === undefined ? undefined : readLocation(spelled.trim());
  const ranges = [
    all.line_range,
    all.lines,
    [all.start_line ?? all.line_start ?? all.line ?? all.line_number, all.end_line ?? all.line_end],
  ];
  return {
    file_path: location?.path,
    line_range: ranges.map(readLineRange).find(Boolean) ?? location?.lines,
  };
}

function describe(fields: Fields): string | undefined {
  const title = textOf(fields, 'title', 'summary')?.trim();
  const body = textOf(fields, 'description', 'message', 'content', 'body', 'comment', 'issue', 'details');
  return title && body && !body.includes(title) ? `${title}: ${body.trim()}` : (body?.trim() ?? title);
}

/** One entry of a findings list in any spelling that reviewers use. Undefined when it says nothing. */
export function readVendorFinding(entry: unknown): VendorFinding | undefined {
  const fields = fieldsOf(entry) ?? { description: entry };
  const description = describe(fields);
  if (description === undefined) return undefined;
  const type = toWord(textOf(fields, 'type', 'category', 'axis') ?? 'correctness');
  return withoutUndefined({
    type: TYPES.get(type) ?? type,
    ...grade(fields, description),
    description,
    resolution: textOf(fields, 'resolution', 'suggestion', 'recommendation', 'fix', 'resolution_note'),
    ...locate(fields),
    existing_code: textOf(fields, 'existing_code', 'snippet'),
    line_resolution: LINE_RESOLUTIONS.find((known) => known === fields.line_resolution),
    reported_path: textOf(fields, 'reported_path'),
    job: textOf(fields, 'job')?.trim(),
  });
}

/** The entries of a bare list or a `findings` list, however deeply `findings` is nested in `findings`. */
export function findingEntries(value: unknown): unknown[] | undefined {
  if (!Array.isArray(value)) {
    const fields = fieldsOf(value);
    return fields && findingEntries(fields.findings);
  }
  return value.flatMap((entry: unknown) => {
    const nested = findingEntries(entry);
    // An entry with words of its own is a finding even if it carries an empty list.
    return nested?.length || (nested && !readVendorFinding(entry)) ? nested : [entry];
  });
}
