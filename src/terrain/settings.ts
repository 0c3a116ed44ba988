import { z } from "zod";

const FILE_KEYS = ["format", "byteOrder", "flipZ", "columns"] as const;
/** Every step looks through them all. */
const MAX_HOLES = 1000;

/** A hole goes through the ground at any height, so a box's `y` is allowed and means nothing. */
const corner = z.strictObject({ x: z.number(), y: z.number().optional(), z: z.number() });

/** One object rather than a union of three, so that a mistake is reported against its own key. */
export const terrainSchema = z
  .strictObject({
    type: z.enum(["generated", "flat", "none"]).optional(),
    seed: z.int32().optional(),
    file: z.string().min(1).optional(),
    /** Metres from the smallest possible sample to the largest. */
    height: z.number().positive().max(1e6).optional(),
    offset: z.number().min(-1e6).max(1e6).optional(),
    format: z.enum(["r8", "r16", "r32", "png", "terrarium", "mapbox", "hgt"]).optional(),
    byteOrder: z.enum(["little", "big"]).optional(),
    flipZ: z.boolean().optional(),
    columns: z.int().min(2).optional(),
    /** Where the ground is missing, so that a cave can be reached. */
    holes: z
      .array(z.strictObject({ min: corner, max: corner }))
      .max(MAX_HOLES)
      .optional(),
  })
  .superRefine((settings, context) => {
    const refuse = (keys: readonly (keyof typeof settings)[], message: string): void => {
      for (const key of keys) {
        if (settings[key] !== undefined) context.addIssue({ code: "custom", path: [key], message });
      }
    };
    if (settings.file !== undefined) refuse(["type", "seed"], "cannot be set together with terrain.file");
    else refuse(FILE_KEYS, "needs terrain.file");
    if (settings.type === "flat") refuse(["seed", "height", "offset"], "does not apply to flat terrain");
    if (settings.type === "none") refuse(["seed", "height", "offset", "holes"], "does not apply without terrain");
  })
  .default({ type: "generated" });

export type TerrainSettings = z.output<typeof terrainSchema>;
