import { readFileSync } from 'node:fs';
import path from 'node:path';
import { defineCommands } from '../../src/cli/commands';
import { EXIT } from '../../src/cli/exit-codes';
import { project, RECORD } from '../support/project';
import { projectRoot } from '../support/scratch';

const readJson = (file) => JSON.parse(readFileSync(path.join(projectRoot, file), 'utf8'));

function keysOfSchema(schema, above) {
  const inner = [schema.items, schema.additionalProperties, ...(schema.anyOf ?? [])].filter(
    (it) => typeof it === 'object',
  );
  return [
    ...Object.entries(schema.properties ?? {}).flatMap(([key, field]) => [
      `${above}${key}`,
      ...keysOfSchema(field, `${above}${key}.`),
    ]),
    ...inner.flatMap((it) => keysOfSchema(it, above)),
  ];
}

/** Two levels deep. The stored runs pin the rest of the status report. */
function fieldsOf(report) {
  return Object.entries(report).flatMap(([key, value]) => {
    const item = Array.isArray(value) && value[0];
    return [key, ...Object.keys(typeof item === 'object' ? item : {}).map((inner) => `${key}[].${inner}`)];
  });
}

async function jsonFields() {
  const finding = { criticality: 'low', description: 'It is empty.', file_path: 'a.js' };
  const p = project({ jobs: { a: 'a.js' }, reviewers: { judge: { a: { findings: [finding] } } } });
  const calls = [
    'check plan.yaml',
    'materialize plan.yaml',
    'dispatch demo',
    'status',
    'review demo',
    'review demo --preview',
    `consensus ${RECORD}/review/a`,
    'logs demo a',
    'diff demo',
    'open demo',
    'status demo --summary',
    'pr demo',
    'apply demo',
    'clean',
    'doctor',
  ];
  const fields = [];
  for (const call of calls) {
    const args = call.split(' ');
    const name = args.filter((it, at) => at === 0 || it.startsWith('--')).join(' ');
    fields.push(...fieldsOf(await p.json(0, ...args)).map((field) => `json ${name}: ${field}`));
  }
  return fields;
}

/** Every name that a program or a settings file may rely on. */
export async function currentSurface() {
  const { contributes } = readJson('package.json');
  const program = defineCommands();
  const names = [
    ...program
      .createHelp()
      .visibleCommands(program)
      .flatMap((command) => [
        `command ${command.name()}`,
        ...command.options.flatMap(({ short, long }) =>
          [short, long].filter(Boolean).map((flag) => `flag ${command.name()} ${flag}`),
        ),
      ]),
    ...Object.entries(EXIT).map(([name, code]) => `exit ${name} ${code}`),
    ...['config', 'manifest', 'result'].flatMap((name) =>
      keysOfSchema(readJson(`dist/schemas/${name}.schema.json`), `${name} `),
    ),
    ...contributes.commands.map(({ command }) => `editor command ${command}`),
    ...[contributes.configuration]
      .flat()
      .flatMap(({ properties }) => Object.keys(properties).map((key) => `setting ${key}`)),
    ...(await jsonFields()),
  ];
  return [...new Set(names)].sort();
}
