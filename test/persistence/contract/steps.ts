import type { Step } from "../../../src/persistence/contract/store.js";

export const put = (key: string, value: string, owner = "a", table = "t"): Step => ({
  op: "put",
  table,
  key,
  owner,
  value,
});
export const putMine = (key: string, value: string, owner = "a"): Step => ({
  op: "put",
  table: "t",
  key,
  owner,
  value,
  ifMine: true,
});
export const remove = (key: string, ifMine = false): Step => ({ op: "delete", table: "t", key, ifMine });
export const expectStamp = (key: string, stamp: string): Step => ({ op: "expectStamp", table: "t", key, stamp });
export const written = (...applied: boolean[]) => ({ status: "written", applied, rewound: false });
