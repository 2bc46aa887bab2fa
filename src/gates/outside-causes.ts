/** Something that a command's output says is missing or out of reach, and that no file of a repository need cause. */
export interface OutsideCause {
  kind: 'machine' | 'service' | 'program' | 'package' | 'variable';
  /** The program, package, variable, port or host, where the output names one. */
  subject: string;
  line: string;
}

const WORDINGS: [OutsideCause['kind'], RegExp][] = [
  ['machine', /No space left on device|\bENOSPC\b|Disk quota exceeded|Cannot allocate memory/],
  ['machine', /connect to the Docker (daemon|API)|valid Docker environment|working container runtime/i],
  [
    'machine',
    /cannot open shared object file|Executable doesn't exist at|cannot open display|Missing X server/i,
  ],
  [
    'machine',
    /Unable to locate credentials|Could not load (the default )?credentials|password authentication failed/,
  ],
  ['service', /\bE(CONNREFUSED|NOTFOUND|AI_AGAIN|NETUNREACH|HOSTUNREACH|ADDRINUSE)\b|connect ETIMEDOUT/],
  [
    'service',
    /Connection refused|(could not|couldn't|can't|cannot|unable to|failed to) (connect|reach|resolve host)/i,
  ],
  [
    'service',
    /connection to server .*failed|:\d+ - no response|Address already in use|Network is unreachable/i,
  ],
  ['service', /failure in name resolution|Name or service not known|no such host|nodename nor servname/],
  ['service', /\b(server|service|database|daemon)\b.* is (not running|down|unreachable|unavailable)\b/i],
  ['program', /: \d+: (?:exec: )?(?<name>[\w.+-]+): not found$/],
  ['program', /(?:^|: )(?<name>[\w.+-]+): [Cc]ommand not found$/],
  ['program', /^(?:\S*env|g?make(?:\[\d+\])?): ['‘]?(?<name>[\w+-]+)['’]?: No such file or directory/],
  ['program', /\bspawn(?:Sync)? (?<name>[\w.+-]+) ENOENT/],
  ['program', /exec: "(?<name>[\w.+-]+)": executable file not found|linker `\w+` not found/],
  ['program', /in _execute_child\b[^]*No such file or directory: '(?<name>[\w.+-]+)'/],
  ['program', /'(?<name>[\w.+-]+)' is not recognized as an internal or external command/],
  ['package', /No module named '?(?<name>\w+)'?$/],
  ['package', /Cannot find (?:module|package) '(?<name>(?:@[\w.-]+\/)?\w[\w.-]*)'/],
  [
    'variable',
    /\b(?<name>[A-Z][A-Z\d]*_[A-Z\d_]+)\b.{0,25}\b(not set|must be set|unbound variable|is unset)/,
  ],
  ['variable', /[Mm]issing (?:required )?env(?:ironment)? var(?:iable)?:? ['"`]?(?<name>[A-Z][A-Z\d_]+)/],
  ['variable', /<frozen os>[^]*KeyError: '(?<name>[A-Z][A-Z\d_]+)'/],
];
const ADDRESS =
  /(?:[a-z\]]:|\.\d+:|::1:|\bport[ =])(\d{2,5})\b|(?:ENOTFOUND|EAI_AGAIN|resolve host:) ([\w.-]+)/i;
const TOLERATED = /\bwarn(ing)?\b|\bskipp(ed|ing)\b|falling back/i;
const OWN_FAILURE = /Assertion ?(Error|failed)|\bSyntaxError\b|\berror TS\d+|^\s*Expected:/m;
/** Python names the call that failed some lines above the error. */
const LINES_ABOVE = 3;

/** None when the output also shows a fault in the code, which is worth fixing whatever else is wrong. */
export function outsideCauses(output: string): OutsideCause[] {
  const lines = output.split('\n').map((line) => line.trim());
  const causes = lines.flatMap((line, at) => {
    if (TOLERATED.test(line)) return [];
    const isPython = /^(FileNotFoundError|KeyError):/.test(line);
    const text = isPython ? lines.slice(Math.max(0, at - LINES_ABOVE), at + 1).join('\n') : line;
    const [kind, wording] = WORDINGS.find(([, it]) => it.test(text)) ?? [];
    if (!kind) return [];
    const address = kind === 'service' ? ADDRESS.exec(line) : null;
    return { kind, line, subject: wording?.exec(text)?.groups?.name ?? address?.[1] ?? address?.[2] ?? '' };
  });
  const rest = lines.filter((line) => !causes.some((cause) => cause.line === line));
  return OWN_FAILURE.test(rest.join('\n')) ? [] : causes;
}
