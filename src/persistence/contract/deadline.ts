/** Settles as `work` does, or rejects with `late()` after `ms`. */
export function withDeadline<T>(work: Promise<T>, ms: number, late: () => Error): Promise<T> {
  return new Promise((resolve, reject) => {
    let verdict: NodeJS.Immediate | undefined;
    // After a stall of our own, timers run before sockets are read. The answer may be waiting there.
    const timer = setTimeout(() => {
      verdict = setImmediate(() => reject(late()));
    }, ms);
    work.then(resolve, reject).finally(() => {
      clearTimeout(timer);
      clearImmediate(verdict);
    });
  });
}
