import { expect, test } from "vitest";
import { backoffMs } from "../../src/base/backoff.js";

test("each wait is longer than the last, up to the limit, however long the outage", () => {
  const waits = (backoff) => [0, 1, 2, 3, 5000].map((retry) => backoffMs(retry, backoff));
  expect(waits({ firstMs: 100, mostMs: 500 })).toEqual([100, 200, 400, 500, 500]);
  expect(waits({ firstMs: 100, mostMs: 500, factor: 1.5 })).toEqual([100, 150, 225, 337.5, 500]);
});
