import { z } from "zod";

const metres = z.number().min(-1e8).max(1e8).default(0);

export const levelSchema = z.strictObject({
  file: z.string().min(1),
  scale: z.number().positive().max(1e6).default(1),
  offset: z.strictObject({ x: metres, y: metres, z: metres }).prefault({}),
  /** The layers or nodes that are solid, in place of the format's own rule. */
  solid: z.array(z.string()).optional(),
});

export type LevelSettings = z.output<typeof levelSchema>;
