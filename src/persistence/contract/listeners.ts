type Receive = (message: string) => void;

/** Who listens to each channel of a bus. */
export class Listeners {
  // Each subscription is its own object, so that one function can subscribe twice and stop once.
  readonly #byChannel = new Map<string, Set<{ receive: Receive }>>();

  channels(): string[] {
    return [...this.#byChannel.keys()];
  }

  /** Returns a function that stops, and calls `onEmpty` if that left the channel with nobody. */
  add(channel: string, receive: Receive, onEmpty?: () => void): () => void {
    const subscription = { receive };
    const subscriptions = this.#byChannel.get(channel) ?? new Set();
    this.#byChannel.set(channel, subscriptions.add(subscription));
    return () => {
      if (!subscriptions.delete(subscription) || subscriptions.size > 0) return;
      this.#byChannel.delete(channel);
      onEmpty?.();
    };
  }

  /** Delivers in microtasks, so a receiver never runs inside a publisher's call or a socket's parser. */
  deliver(channel: string, message: string): void {
    const subscriptions = this.#byChannel.get(channel);
    if (!subscriptions) return;
    for (const subscription of subscriptions) {
      void Promise.resolve().then(() => {
        if (subscriptions.has(subscription)) subscription.receive(message);
      });
    }
  }
}
