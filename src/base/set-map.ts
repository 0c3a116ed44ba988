/** Sets by key. A set is dropped with its last member, so keys never pile up. */
export class SetMap<K, V> {
  private readonly sets = new Map<K, Set<V>>();

  get(key: K): ReadonlySet<V> | undefined {
    return this.sets.size === 0 ? undefined : this.sets.get(key);
  }

  keys(): Iterable<K> {
    return this.sets.keys();
  }

  add(key: K, value: V): void {
    const set = this.sets.get(key);
    if (set) set.add(value);
    else this.sets.set(key, new Set([value]));
  }

  delete(key: K, value: V): void {
    const set = this.sets.get(key);
    if (set?.delete(value) && set.size === 0) this.sets.delete(key);
  }

  take(key: K): Iterable<V> {
    const set = this.sets.get(key);
    this.sets.delete(key);
    return set ?? [];
  }
}
