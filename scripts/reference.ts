// Generates docs/reference/commands.md and configuration.md from the CLI's help and the configuration's schema.
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { format, resolveConfig } from 'prettier';
import { defaultConfig } from '../src/base/config';
import { defineCommands, RUN_HELP } from '../src/cli/commands';
import { EXIT } from '../src/cli/exit-codes';
import { Terminal } from '../src/cli/terminal';
import { configJsonSchema } from '../src/plan/json-schemas';

interface Schema {
  description?: string;
  const?: unknown;
  enum?: unknown[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
}

const EXITS: Record<keyof typeof EXIT, string> = {
  done: 'Done. `status`, `logs`, `cancel` and the decisions give this whatever state the run is in.',
  failed: 'A job, a test or a review failed, the run was cancelled or not confirmed, or Apply was refused.',
  badInput: 'Bad input, which changes nothing, or a problem with the set-up.',
  waiting: 'The run is paused or waits for a decision or more budget, or `plan` has questions.',
  interrupted: 'Interrupted.',
};

const code = (value: unknown) => `\`${typeof value === 'string' ? value : JSON.stringify(value)}\``;
const sentence = (text: string) =>
  `${text.replace(/^./, (first) => first.toUpperCase()).replace(/--[a-z-]+/g, code)}.`;
const values = (choices: unknown[] | undefined, usual: unknown) =>
  (choices ? ` One of ${choices.map(code).join(', ')}.` : '') +
  (usual === undefined || typeof usual === 'object' ? '' : ` Default: ${code(usual)}.`);

function commands(): string[] {
  const program = defineCommands(new Terminal(false));
  const help = program.createHelp();
  let group = '';
  return [
    '# Commands\n',
    'Run `shardyard` in any folder of your repository. With `--json`, stdout is one JSON object.\n',
    RUN_HELP,
    ...help
      .visibleCommands(program)
      .flatMap((command) => [
        ...(group === command.helpGroup() ? [] : [`\n## ${(group = command.helpGroup()).slice(0, -1)}`]),
        `\n### ${command.name()}\n`,
        `${code(`shardyard ${help.subcommandTerm(command).trim()}`)}: ${sentence(command.description())}\n`,
        ...command.options.map(
          (it) => `- ${code(it.flags)}: ${sentence(it.description)}${values(it.argChoices, it.defaultValue)}`,
        ),
      ]),
    '\n## Exit codes\n',
    ...Object.entries(EXITS).map(([name, text]) => `- ${code(EXIT[name as keyof typeof EXIT])}: ${text}`),
  ];
}

const formsOf = (schema: Schema): Schema[] => [
  schema,
  ...(schema.anyOf ?? schema.oneOf ?? []).flatMap(formsOf),
];

/** Every key at or below `key`, with the forms that its value may take. */
function collect(key: string, schema: Schema, keys = new Map<string, Schema[]>()) {
  keys.set(key, [...(keys.get(key) ?? []), ...formsOf(schema)]);
  for (const { properties = {}, additionalProperties: named, items } of formsOf(schema)) {
    for (const [name, inner] of Object.entries(properties))
      collect(key ? `${key}.${name}` : name, inner, keys);
    if (typeof named === 'object') collect(`${key}.NAME`, named, keys);
    if (items) collect(`${key}[]`, items, keys);
  }
  return keys;
}

function configuration(): string[] {
  const lines = [...collect('', configJsonSchema as Schema)].flatMap(([key, forms]) => {
    const described = forms.filter((it) => it.description);
    const named = described.filter((it) => typeof it.const === 'string' || it.enum);
    if (named.some((it) => it.const))
      return [
        `- ${code(key)}:`,
        ...named.map((it) => `  - ${(it.enum ?? [it.const]).map(code).join(', ')}: ${it.description ?? ''}`),
      ];
    const choices = forms.find((it) => it.enum)?.enum;
    const usual = key
      .split('.')
      .reduce<unknown>(
        (value, name) => (value as Record<string, unknown> | undefined)?.[name],
        defaultConfig().config,
      );
    const text = (described.at(-1)?.description ?? '') + values(choices, usual);
    return key && text ? [`- ${code(key)}: ${text.trim()}`] : [];
  });
  return [
    '# Configuration\n',
    "`.shardyard.yaml` in the repository's root is optional, and `shardyard init` writes a commented one. It is read at",
    'each dispatch, so no job can change it for its own run. An unknown key is an error. Below, `a.b` is key `b` under',
    '`a`, and `a[]` is an item of a list. `setup` and `gates.test` take a shell line or a list; other commands are a',
    'list of the program and its arguments.\n',
    ...lines,
  ];
}

/** The text that each page should have, by its path. */
export async function referencePages(): Promise<Map<string, string>> {
  const pages = new Map<string, string>();
  for (const [name, lines] of Object.entries({ commands: commands(), configuration: configuration() })) {
    const filepath = path.join(__dirname, `../docs/reference/${name}.md`);
    const text = ['<!-- Generated from the code by `npm run reference`. -->\n', ...lines].join('\n');
    pages.set(filepath, await format(text, { ...(await resolveConfig(filepath)), filepath }));
  }
  return pages;
}

if (require.main === module)
  void referencePages().then((pages) => pages.forEach((text, file) => writeFileSync(file, text)));
