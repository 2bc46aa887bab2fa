import { LRUCache } from 'lru-cache';

/**
 * Remembers the `max` most recently used answers, each for at most `ttl` milliseconds if that is given. Callers that
 * come during a search share it. If it fails they make their own, since its caller may only have been cancelled.
 */
export function memo<T>(max: number, ttl?: number) {
  const known = new LRUCache<string, Promise<T>>({ max, ttl });
  return async function recall(key: string, find: () => Promise<T>): Promise<T> {
    const shared = known.get(key);
    if (shared) return shared.catch(() => recall(key, find));
    const found = find().catch((error: unknown) => {
      known.delete(key);
      throw error;
    });
    known.set(key, found);
    return found;
  };
}
