/** Runs one job at a time. Asking while it runs makes it run once more, and the promise covers that later run. */
export class SingleFlight {
  private current: Promise<void> | undefined;
  private next: Promise<void> | undefined;

  /** `job` must not reject. */
  constructor(private readonly job: () => Promise<void>) {}

  get idle(): boolean {
    return !this.current && !this.next;
  }

  run(): Promise<void> {
    if (!this.current) {
      this.current = this.job().finally(() => {
        this.current = undefined;
      });
      return this.current;
    }
    this.next ??= this.current.then(() => {
      this.next = undefined;
      return this.run();
    });
    return this.next;
  }
}
