const MAX_LINE_CHARS = 16 * 1024 * 1024;

/** Turns chunks into lines. A line past the limit loses its end, so that a flood cannot fill memory. */
export function splitLines(onLine: (line: string) => void) {
  let pending = '';
  const end = () => {
    if (pending) onLine(pending);
    pending = '';
  };
  const write = (chunk: string) => {
    for (const [index, part] of chunk.split('\n').entries()) {
      if (index > 0) end();
      if (pending.length < MAX_LINE_CHARS) pending += part;
    }
  };
  return { write, end };
}
