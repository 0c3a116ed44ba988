/** Imports point only down this list. Folders in one row may import each other. */
const LAYERS = [
  ["cli"],
  ["testing"],
  ["server"],
  ["shard", "cluster", "rooms"],
  ["session"],
  ["persistence"],
  ["zone"],
  ["client"],
  ["movement"],
  ["terrain"],
  ["aoi", "quadtree"],
  ["protocol", "game"],
  ["base"],
];

const folders = (names) => `^src/(${names.join("|")})/`;

/** No socket, timer, clock, file or Math.random, so a whole cluster runs in one seeded test. biome.json bans the globals. */
const PURE = [
  folders(["shard", "rooms", "cluster", "session", "zone", "movement", "aoi", "quadtree", "protocol", "game", "base"]),
  "^src/persistence/(records/|journal/|memory/|contract/(store|batch|listeners))",
];
const PURE_PACKAGES = "node_modules/(@types/)?(flatbuffers|rbush|zod|fastest-levenshtein|p-limit|yocto-queue)/";
const BROWSER = ["^src/client/", "^src/index\\.ts$"];
/** What is neither our source nor a package is built into Node. */
const OURS_OR_PACKAGE = "^src/|node_modules/";

const rule = (name, from, to) => ({ name, severity: "error", from, to });

module.exports = {
  forbidden: [
    ...LAYERS.slice(1).map((row, above) =>
      rule(
        `${row.join("-")}-imports-only-downwards`,
        { path: folders(row) },
        { path: folders(LAYERS.slice(0, above + 1).flat()) },
      ),
    ),
    rule("every-folder-has-a-layer", { path: "^src/[^/]+/", pathNot: folders(LAYERS.flat()) }, {}),
    rule("pure-code-does-no-io", { path: PURE }, { pathNot: ["^src/", PURE_PACKAGES], reachable: true }),
    rule("browser-code-needs-no-node", { path: BROWSER }, { pathNot: OURS_OR_PACKAGE, reachable: true }),
    rule("no-cycles-at-run-time", {}, { circular: true, viaOnly: { dependencyTypesNot: ["type-only"] } }),
    rule("imports-resolve", {}, { couldNotResolve: true }),
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    // Generated tables import each other in circles.
    exclude: { path: "^src/protocol/generated/" },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: "tsconfig.json" },
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "require", "node", "default"] },
  },
};
