import type { Verification } from '../manifest';
import { TrackedFiles } from '../tracked-files';
import { plain, type Block } from './blocks';
import { placesOf, type Places } from './places';
import { isCommandBlock } from './shell';

const TARGET = String.raw`(?:[\w-]+:)?(?:test|lint|check|build|type-?check|tsc|verify|validate|compile|quality|coverage|e2e|vet)s?(?:[:_-][\w:-]+)?`;
const LAUNCHER =
  /^(?:[A-Z_]+=[\w.,:/-]+ )*(?:npx |bunx |(?:pnpm|npm|bundle) exec |(?:uv|poetry|pipenv) run (?:--(?:project|extra|group) \S+ )*)?(?:python3? -m |(?:\.\/)?(?:vendor|\.?venv|node_modules)\/\.?bin\/)?/;

/** Only commands that are known to end by themselves, and to fail when something is wrong. */
const GATES = [
  String.raw`(npm|pnpm|yarn|bun|turbo|deno)( (-r|-s|--silent|(--filter|-F|-C|--prefix|-w|workspace)[ =]\S+))*( run| task)? ${TARGET}`,
  String.raw`(make|just|rake|tox -e|(\./)?gradlew?|(\./)?mvnw?)( clean)? ${TARGET}`,
  String.raw`(cargo|go|dotnet|swift|mix|flutter|dart|zig) (test|build|check|clippy|vet|analyze)`,
  String.raw`((pnpm|yarn) )?(jest|mocha|vitest run|vitest --run|tsc|eslint|playwright test|biome check)`,
  String.raw`pytest|unittest|tox|mypy|pyright|flake8|pylint|ruff check|rspec|rubocop|phpunit|phpstan|php artisan test|nix flake check|ctest|bats|shellcheck`,
  String.raw`(prettier|black|ruff format|cargo fmt)( \S+)* --check|golangci-lint run|openspec validate|node --(test|check)|(ba)?sh -n`,
  String.raw`(((ba)?sh|node|python3?) (\S*/)?|\S*/)([\w.-]*[_.-])?(test|check|lint|verify|validate)s?([_.-][\w.-]*)?`,
  String.raw`test -[defsx]`,
].map((form) => new RegExp(`^(?:${form})(?: |$)`));

const UNSAFE =
  /watch|deploy|publish|release(?<!--release)|\b(serve|dev|start|push|upload|install|prod|production|live)\b|[:-](fix|write|ui|open|debug|headed|update\w*|interactive)\b| -u\b|(tsc|jest|mocha).* -w\b/i;
/** A test is named for its subject, so `start-server.test.sh` starts nothing. One named `live` may well be. */
const TEST_NAME = /(?![\w-]*(?:live|prod|deploy|publish))(?<![\w-])[\w-]+(?=[._](?:test|spec)\.\w+(?: |$))/gi;
const NOT_LITERAL =
  /[|;&<>$`{}[\]…]|(?<!\/)\.\.\.|path\/to|\b(your|my)[_-]|\b(TODO|XXX|[A-Z]+_(FILE|PATH|NAME|DIR|ID))\b(?!=)/;
const ONLY_SHOWS = /^(git (status|log|diff|show)|echo|cat|ls|tree|wc|head|tail|pwd)\b[^>]*$/;
/** Set-up does this for every worktree, at the root and beside each lockfile. */
const INSTALLS = /^(npm (ci|i|install)|(pnpm|yarn|bun) install( --frozen-lockfile)?)$/;

const INLINE_COMMAND =
  /((?:not|n't|never) run )?`([^`]+)`(?: (?:in|from|inside|under) (?:the )?`?(?<=`|\s(?=[\w.-]+\/))([\w./-]*[\w/])`?)?/gi;

const EXPECTS_FAILURE =
  /\b(fail(s|ed|ing|ures?)?|errors?|red|non-?zero|exits?( with)?( code| status)? [1-9])\b/i;
const RULES_OUT_FAILURE =
  /\b(no|0|zero|without|not|never|none|any|fix|resolve|if|on|would)\b[^.;,]{0,40}?\b(fail\w*|errors?)\b( (or|and) (fail\w*|errors?))?|\b(fail\w*|errors?):? 0\b|\b(error|fail(ure)?)[ -](handling|cases?|paths?|messages?|free)/gi;

/** The rest of such a line often says which errors the passing tests are about. */
const EXPECTS_PASS = /^\W*expect(ed)?\W+(all (\w+ ){0,2})?pass(es)?\b(?!.*\b(except|but|\d+ (\w+ )?fail))/im;

/** "Expected: FAIL", or "Run the test to see it fail". */
export const expectsFailure = (prose: string): boolean =>
  EXPECTS_FAILURE.test(plain(prose.replace(/`[^`]*`/g, '')).replace(RULES_OUT_FAILURE, ''));

const ANY_FOLDER = placesOf([], [], new TrackedFiles([]));

interface StepCommands {
  gates: Verification[];
  /** Those that would be gates, if the step did not expect a failure. */
  failing: Verification[];
  /** Commands that cannot be a gate, and do more than show something. */
  others: string[];
  /** How many commands there are, of any kind. */
  count: number;
}

/** Sorts the commands of one step. Nothing in a step that expects a failure is a gate. */
export function commandsOfStep(blocks: readonly Block[], places = ANY_FOLDER): StepCommands {
  const found: StepCommands = { gates: [], failing: [], others: [], count: 0 };
  const prose = blocks.filter(({ kind }) => kind !== 'code').map(({ text }) => text);
  let isOutput = false;
  for (const block of blocks) {
    if (block.kind === 'code') {
      if (isOutput) prose.push(block.text);
      else if (isCommandBlock(block)) readScript(block.text, found, places);
      isOutput = false;
      continue;
    }
    const [action = '', ...expected] = block.text.split(/^\W*expect(?:ed)?\b/im);
    isOutput = expected.length > 0 && /:\W*$/.test(block.text);
    for (const [, forbids, span = '', folder] of action.replace(/\s+/g, ' ').matchAll(INLINE_COMMAND)) {
      const isCommand = /^[a-z.][\w./-]* \S|^[A-Z_]+=\S+ |^\.\/\S+\.sh$/.test(span) || isGate(span);
      if (isCommand && !forbids) readScript(folder ? `cd ${folder} && ${span}` : span, found, places);
    }
  }
  const outcomes = prose.flatMap((text) => text.match(/^\W*expect.*/gim) ?? []);
  const passes = outcomes.length > 0 && outcomes.every((line) => EXPECTS_PASS.test(line));
  return !passes && prose.some(expectsFailure)
    ? { ...found, gates: [], failing: found.gates, others: [] }
    : found;
}

function isGate(command: string): boolean {
  const program = command.replace(LAUNCHER, '');
  // A path alone is a program only when it is spelt as one.
  if (/^\S*\/\S*( |$)/.test(program) && !/^\.\/\S*(\.sh|\/[^./\s]+)( |$)|^\S+\.sh( |$)/.test(program))
    return false;
  const isOutside = /(^| )(\/|~|\.\.\/)/.test(program);
  return (
    !isOutside &&
    !UNSAFE.test(command.replace(TEST_NAME, '')) &&
    !NOT_LITERAL.test(command) &&
    GATES.some((form) => form.test(program))
  );
}

function readScript(script: string, found: StepCommands, places: Places): void {
  let cwd = places.start;
  // What follows an unknown command may rely on it, as on a server that it started.
  let isSound = true;
  const lines = script.replace(/\s*\\\n\s*/g, ' ').split('\n');
  for (const line of lines.map((it) =>
    it.replace(/^\s*\$ |(^|\s)#.*| 2>&1| \| (tail|head)( -n)? -?\d+\s*$/g, '').trim(),
  )) {
    for (const command of line.split(/\s*&&\s*/).filter(Boolean)) {
      const folder = /^cd ([\w./~][\w./@-]*)$/.exec(command)?.[1];
      if (folder) {
        const entered = places.enter(cwd, folder);
        isSound &&= entered !== undefined;
        cwd = entered ?? cwd;
        continue;
      }
      found.count++;
      if (ONLY_SHOWS.test(command) || (INSTALLS.test(command) && places.isInstalled(cwd))) continue;
      isSound &&= command.length < 1000 && isGate(command);
      if (isSound) found.gates.push(cwd === '.' ? { command } : { command, cwd });
      else found.others.push(command);
    }
  }
}
