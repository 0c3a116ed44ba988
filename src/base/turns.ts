/** Work under one key runs in the order of the calls. A key with nothing waiting costs no memory. */
export class Turns {
  private readonly last = new Map<string, Promise<unknown>>();

  take<R>(key: string, work: () => Promise<R>): Promise<R> {
    const result = (this.last.get(key) ?? Promise.resolve()).then(work);
    const turn: Promise<unknown> = result
      .catch(() => {})
      .then(() => this.last.get(key) === turn && this.last.delete(key));
    this.last.set(key, turn);
    return result;
  }
}
