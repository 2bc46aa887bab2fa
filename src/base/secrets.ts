const HIDDEN = '[redacted]';
const SECRET_NAME =
  /(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|PAT)S?(_|$)|(TOKEN|SECRET|PASSWORD)$/i;
// GIT_CONFIG_KEY_0 and SSH_KEY_PATH name things, and hold no secret.
const NAMES_A_THING = /^GIT_CONFIG_KEY_|_(FILE|PATH|DIR|NAME|URL|TYPE)$/i;
/** A shorter value would hide ordinary words. A number or a path would hide JSON's numbers or file names. */
const COULD_BE_SECRET = /^(?![\d.]+$|(?:\/[a-z_.-]+){2}(?:\/|$)).{8}/s;

const KEY_SHAPES = [
  /sk-(?:ant|proj|svcacct|admin|or)-[\w-]{16,300}/,
  /sk-[A-Za-z0-9]{32,300}/,
  /AIza[\w-]{35}/,
  /ya29\.[\w-]{20,2000}/,
  /gh[pousr]_[A-Za-z0-9]{36,255}/,
  /(?:github_pat_|glpat-|xox[abprs]-)[\w-]{20,255}/,
  /(?:npm_|hf_|gsk_|xai-|[sr]k_live_)[A-Za-z0-9]{24,255}/,
  /A[KS]IA[A-Z0-9]{16}\b/,
];
const LONGEST_SHAPE = 2048;
// In JSON text, a key can follow the letter of an escape such as \n.
const SHAPED = new RegExp(
  String.raw`(?:\b|(?<=\\[nrt]|\\u[\da-f]{4}))(?:${KEY_SHAPES.map(({ source }) => source).join('|')})`,
  'g',
);

const inJson = (text: string) => JSON.stringify(text).slice(1, -1);

const remembered = new Set<string>();

/** From now on this process hides these values too, such as those in the files that are copied to worktrees. */
export function hideAlso(values: Iterable<string>): void {
  for (const value of values) if (value.trim()) remembered.add(value.trim());
}

/** Each value as it is, and as JSON spells it once and twice over; the longest first. */
function secretValues(env: NodeJS.ProcessEnv): string[] {
  const named = Object.entries(env).flatMap(([name, raw = '']) =>
    SECRET_NAME.test(name) && !NAMES_A_THING.test(name) && COULD_BE_SECRET.test(raw.trim()) ? raw.trim() : [],
  );
  const spellings = [...named, ...remembered].flatMap((value) => {
    const lines = value.split(/\r?\n/).filter((line) => line.length >= 32);
    return [value, inJson(value), inJson(inJson(value)), ...lines];
  });
  return [...new Set(spellings)].sort((a, b) => b.length - a.length);
}

const PLAIN_WORD = /^(?=.{8,14}$)[a-z]+([-_][a-z]+)?$/;

/** What `redact` hides by its value, except words that turn up by chance. */
export const knownSecrets = (): string[] => secretValues(process.env).filter((it) => !PLAIN_WORD.test(it));

/** The password "postgres" is also a word of `postgres-client` and `db/postgres.js`, where it gives nothing away. */
const isPartOfName = (before: string, value: string, after: string) =>
  PLAIN_WORD.test(value) &&
  !after.startsWith('@') &&
  (/\w[-_./]$/.test(before.slice(-2)) || /^[a-z\d]*[-_./]\w/i.test(after.slice(0, 40)));

function hide(text: string, values: string[]): string {
  const plain = values.reduce((rest, value) => {
    if (!rest.includes(value)) return rest;
    const parts = rest.split(value);
    const withNext = (part: string, at: number) => {
      const next = parts[at + 1];
      if (next === undefined) return part;
      if (isPartOfName(part, value, next)) return part + value;
      // A match that starts in the middle of an escape must take the backslash too, or JSON would break.
      return (part.endsWith('\\') ? part.replace(/(?<!\\)((?:\\\\)*)\\$/, '$1') : part) + HIDDEN;
    };
    return parts.map(withNext).join('');
  }, text);
  return plain.replace(SHAPED, HIDDEN);
}

/** As `redact`, for the environment that an agent was given. */
export function redactWith(env: NodeJS.ProcessEnv): (text: string) => string {
  const values = secretValues(env);
  return (text) => hide(text, values);
}

/** Hides the values of secret-looking environment variables, and well-known key shapes. JSON stays JSON. */
export const redact = (text: string): string => redactWith(process.env)(text);

/** Redacts text that comes in chunks. It holds back only an end that could be the start of a secret. */
export function redactStream(env: NodeJS.ProcessEnv, emit: (text: string) => void) {
  const values = secretValues(env);
  let held = '';
  const write = (chunk: string) => {
    const text = held + chunk;
    let cut = text.length;
    const floor = Math.max(0, cut - LONGEST_SHAPE);
    while (cut > floor && /[\w.\\-]/.test(text.charAt(cut - 1))) cut--;
    for (let before = -1; before !== cut;) {
      before = cut;
      for (const value of values) cut = startOfOverlap(text, value, cut);
    }
    // A key must not be cut either, whether it ends where a value might start or is part of a long word.
    for (const { index, 0: key } of text.matchAll(SHAPED)) {
      if (index < cut && index + key.length > cut) cut = index;
    }
    held = text.slice(cut);
    if (cut > 0) emit(hide(text.slice(0, cut), values));
  };
  const end = () => {
    if (held) emit(hide(held, values));
    held = '';
  };
  return { write, end };
}

/** Where `value`, or as much of it as the text still holds, starts if it lies across `cut`. Otherwise `cut`. */
function startOfOverlap(text: string, value: string, cut: number): number {
  for (let at = Math.max(0, cut - value.length + 1); at < cut; at++) {
    if (text[at] === value[0] && value.startsWith(text.slice(at, at + value.length))) return at;
  }
  return cut;
}
