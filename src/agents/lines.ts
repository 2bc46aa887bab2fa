const MAX_LINE_CHARS = 8 * 1024 * 1024;

/** Turns chunks into batches of lines. A line past the limit loses its end, so that a flood cannot fill memory. */
export function splitLines(onLines: (lines: string[]) => void) {
  let pending = '';
  const write = (chunk: string) => {
    const lines = chunk.split('\n');
    lines[0] = pending.length < MAX_LINE_CHARS ? pending + (lines[0] ?? '') : pending;
    pending = lines.pop() ?? '';
    if (lines.length > 0) onLines(lines.map((line) => line.replace(/\r$/, '')).filter(Boolean));
  };
  return { write, end: () => write('\n') };
}
