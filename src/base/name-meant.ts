const squeeze = (name: string) => name.toLowerCase().replace(/[-_ ]/g, '');

/** Whether one slip turns one into the other: a letter added, dropped, changed or swapped with the next. */
function isSlip(a: string, b: string): boolean {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  const restAgrees = (x: number, y: number) => a.slice(at + x) === b.slice(at + y);
  const swapped = a[at] === b[at + 1] && a[at + 1] === b[at] && restAgrees(2, 2);
  return swapped || restAgrees(1, 0) || restAgrees(0, 1) || restAgrees(1, 1);
}

/** The known name that was meant, when only one is near. */
export function nameMeant(typed: string, known: readonly string[]): string | undefined {
  const squeezed = squeeze(typed);
  const near = known.filter((name) => isSlip(squeezed, squeeze(name)));
  return near.length === 1 ? near[0] : near.find((name) => squeeze(name) === squeezed);
}
