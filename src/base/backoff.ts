export interface Backoff {
  firstMs: number;
  mostMs: number;
  /** How much longer each wait is than the last. Default 2. */
  factor?: number;
}

/** The wait before a retry, counted from 0. Where many may retry at once, scale it by a random number. */
export function backoffMs(retry: number, { firstMs, mostMs, factor = 2 }: Backoff): number {
  return Math.min(mostMs, firstMs * factor ** retry);
}
