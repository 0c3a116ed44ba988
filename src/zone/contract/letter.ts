/** A message, event or kick with its arguments by name, so that a shard on another build can read it. */
export interface Letter {
  kind: "message" | "event" | "kick";
  name: string;
  args: Record<string, unknown>;
  from: number;
}
