/** How a part reports upwards without knowing who listens. Listeners run at once, in the order of subscribing. */
export class Signal<Args extends unknown[] = []> {
  private readonly listeners: ((...args: Args) => unknown)[] = [];

  on(listener: (...args: Args) => unknown): void {
    this.listeners.push(listener);
  }

  emit(...args: Args): void {
    for (const listener of this.listeners) listener(...args);
  }
}
