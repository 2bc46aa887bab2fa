import path from 'node:path';

/** In the order in which flake8 looks for its section. */
export const FLAKE8_FILES = ['setup.cfg', 'tox.ini', '.flake8'];
export const FLAKE8_SECTION = /^\s*\[flake8(:local-plugins)?\]/m;

const DEFAULT_EXCLUDE = '.svn,CVS,.bzr,.hg,.git,__pycache__,.tox,.nox,.eggs,*.egg';

/**
 * A regular expression for the paths, from the settings' folder, that a plain `flake8` would pass over.
 * flake8 itself checks a file in an excluded folder when the command line names it.
 */
export function flake8Exclusions(settings: string): string | undefined {
  const text = settings.replace(/\r\n?/g, '\n').replace(/^[ \t]*[#;].*/gm, '');
  const section = /^\s*\[flake8\].*((?:\n(?!\[).*)*)/m.exec(text)?.[1] ?? '';
  const valueOf = (key: string) =>
    new RegExp(`^([ \\t]*)${key}[ \\t]*[=:](.*(?:\\n+\\1[ \\t].*)*)`, 'im').exec(section)?.[2];
  const patterns = `${valueOf('exclude') ?? DEFAULT_EXCLUDE},${valueOf('extend[-_]exclude') ?? ''}`
    .split(/[,\s]+/)
    .filter(Boolean);
  // One with a slash is a path, and its wildcards cross folders. Any other is a name at any depth.
  const sources = patterns.map((it) =>
    it.includes('/')
      ? `^${translate(path.posix.normalize(it).replace(/\/$/, ''), '.')}`
      : `(^|/)${translate(it, '[^/]')}`,
  );
  return sources.length > 0 ? `(${sources.join('|')})(/|$)` : undefined;
}

function translate(pattern: string, anyChar: string): string {
  return pattern.replace(/\*+|\[!?(?:[a-z]-z|[A-Z]-Z|\d-9|[\w.])+\]|\W/g, (token) => {
    if (token.startsWith('*')) return `${anyChar}*`;
    if (token === '?') return anyChar;
    return token.length > 1 ? token.replace('[!', '[^') : `\\${token}`;
  });
}
