/** Time as the pure folders are handed it, so that a test can run a whole cluster without waiting. */
export interface Clock {
  /** Milliseconds that never run backwards, from any origin. */
  now(): number;
  /** Returns a function that cancels the call. */
  after(ms: number, run: () => void): () => void;
}

export function sleep(clock: Clock, ms: number): Promise<void> {
  return new Promise((resolve) => clock.after(ms, resolve));
}

/** Settles as `work` does, or as `late` does if that takes longer than `ms`. The work itself goes on. */
export function deadline<T>(clock: Clock, ms: number, work: Promise<T>, late: () => T): Promise<T> {
  return new Promise((resolve, reject) => {
    const cancel = clock.after(ms, () => resolve((async () => late())()));
    work.then(resolve, reject).finally(cancel);
  });
}
