/** Leaves out the keys with no value, so that the object equals itself after a trip through JSON or YAML. */
export const withoutUndefined = <T extends object>(fields: T): T =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as T;

export const unlessEmpty = <T extends { length: number }>(value?: T): T | undefined =>
  value?.length ? value : undefined;

export function addToList<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

/** Fills bins in order. An item over the limit gets a bin of its own. `gap` is the room that each takes beside itself. */
export function pack(items: readonly string[], limit: number, gap = 0): string[][] {
  const bins: string[][] = [];
  let room = 0;
  for (const item of items) {
    if (item.length + gap > room) {
      bins.push([]);
      room = limit;
    }
    bins.at(-1)?.push(item);
    room -= item.length + gap;
  }
  return bins;
}
