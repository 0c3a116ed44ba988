/** A typed array that grows. A plain one would take several times the memory of a large level. */
export class NumberList<T extends Float32Array | Float64Array | Uint32Array> {
  length = 0;
  items: T;

  constructor(private readonly type: new (length: number) => T) {
    this.items = new type(64);
  }

  push(value: number): void {
    if (this.length === this.items.length) {
      const items = new this.type(2 * this.length);
      items.set(this.items);
      this.items = items;
    }
    this.items[this.length++] = value;
  }

  /** A view of the items from `start` on. */
  view(start = 0): T {
    return this.items.subarray(start, this.length) as T;
  }
}
