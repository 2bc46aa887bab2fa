/* Test runners list the files that passed too, so a name counts only beside a line number or a word of failure. */

const WITH_LINE = /([^\s"'`()<>:]+\.\w+)(?::\d+|\(\d+,\d+\)|", line \d+)/g;
const AFTER_FAILURE = /^\W*(?:FAIL(?:ED)?|ERROR)\s+([^\s:]+)/gm;

/** Those of `files` that a failed command's output gives as the place of a failure. */
export function filesAtFault(output: string, files: readonly string[]): string[] {
  const places = [...output.matchAll(WITH_LINE), ...output.matchAll(AFTER_FAILURE)]
    .map(([, place = '']) => place.replaceAll('\\', '/').replace(/^\.\//, ''))
    .filter((place) => !/(^|\/)(node_modules|site-packages)\//.test(place));
  const isAbsolute = (place: string) => place.startsWith('/');
  // A path is printed whole, from the root, or from the folder that the command runs in.
  const names = (place: string, file: string) =>
    isAbsolute(place) ? place.endsWith(`/${file}`) : `/${file}`.endsWith(`/${place}`);
  return [...new Set(files)].filter((file) => places.some((place) => names(place, file)));
}
