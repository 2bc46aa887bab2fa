import { statSync } from 'node:fs';
import { unlessMissing } from '../base/files';

/** Differs whenever the file has changed, so that only then is it read again. */
export function stampOf(file: string): string {
  const stats = unlessMissing(() => statSync(file));
  return stats ? `${stats.mtimeMs} ${stats.size}` : 'missing';
}
