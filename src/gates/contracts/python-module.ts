import * as z from 'zod';
import { SetupError } from '../../base/errors';
import { clip, oneLine } from '../../base/text';
import { askPythons } from '../pythons';
import { MAX_SIGNATURE, type Module } from './module';
import { PYTHON_SCRIPT } from './python-script';

const FILES_PER_PROCESS = 200;
// The script is the first line of the input, since Windows limits the length of a command line.
const CODE = 'import json,sys;exec(json.loads(sys.stdin.readline()))';

const names = z.array(z.string());
const [line, yesOrNo] = [z.number(), z.boolean()];
const answerSchema = z.array(
  z
    .object({
      exports: z.array(z.tuple([z.string(), z.string()])),
      open: yesOrNo,
      imports: z.array(
        z.object({ specifier: z.string(), names, line, optional: yesOrNo, standard: yesOrNo }),
      ),
      definitions: z.array(
        z.object({
          name: z.string(),
          line,
          isPublic: yesOrNo,
          traced: yesOrNo,
          placeholder: yesOrNo,
          bases: names,
        }),
      ),
      declared: names,
    })
    .nullable(),
);

/** Undefined for a file that this Python cannot parse. */
export async function readPython(sources: Buffer[], signal?: AbortSignal): Promise<(Module | undefined)[]> {
  const answers = [];
  for (let at = 0; at < sources.length; at += FILES_PER_PROCESS)
    answers.push(...(await ask(sources.slice(at, at + FILES_PER_PROCESS), signal)));
  return answers.map((answer) => {
    if (!answer) return undefined;
    const { exports, imports, declared, ...rest } = answer;
    return {
      ...rest,
      exports: new Map(exports.map(([name, signature]) => [name, clip(oneLine(signature), MAX_SIGNATURE)])),
      stars: imports.filter((it) => it.names.includes('*')),
      imports: imports.map((it) => ({ ...it, names: it.names.filter((name) => name !== '*') })),
      declared: new Set(declared),
    };
  });
}

async function ask(sources: Buffer[], signal?: AbortSignal) {
  const input = [JSON.stringify(PYTHON_SCRIPT), ...sources.map((it) => it.toString('base64')), ''].join('\n');
  let failure: string | undefined;
  for await (const { json, complaint } of askPythons(CODE, input, signal)) {
    const { data } = answerSchema.safeParse(json);
    if (data?.length === sources.length) return data;
    failure ??= complaint;
  }
  throw new SetupError(
    `The names in Python files cannot be read. Put a working python3 on PATH. ${failure ?? 'None was found.'}`,
  );
}
