import { LRUCache } from 'lru-cache';

/** Remembers the `max` most recently used answers, each for at most `ttl` milliseconds if that is given. */
export function memo<T extends object | string>(max: number, ttl?: number) {
  const known = new LRUCache<string, T>({ max, ttl });
  return async (key: string, find: () => Promise<T>): Promise<T> => {
    const remembered = known.get(key);
    if (remembered !== undefined) return remembered;
    const found = await find();
    known.set(key, found);
    return found;
  };
}
