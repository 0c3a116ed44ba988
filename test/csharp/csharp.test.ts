// One file runs them all, because they share one build.
import { beforeAll, describe } from "vitest";
import { hasProgram } from "../support/programs.js";
import { clusterCases } from "./cluster-cases.js";
import { feelCases } from "./feel-cases.js";
import { levelCases } from "./level-cases.js";
import { buildPuppet } from "./puppet.js";
import { serverCases } from "./server-cases.js";
import { wireCases } from "./wire-cases.js";

describe.skipIf(!hasProgram("dotnet", "redis-server"))("the C# client", () => {
  beforeAll(buildPuppet, 300_000);
  describe("on the wire", wireCases);
  describe("frame by frame", feelCases);
  describe("in a level", levelCases);
  describe("with one server", serverCases);
  describe("with two shards on Redis", { timeout: 180_000 }, clusterCases);
});
