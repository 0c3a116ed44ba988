import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { scratchFolder } from "../../support/cli.js";
import { hasProgram, program } from "../../support/programs.js";
import { startServer } from "../servers.js";

const FOLDER = fileURLToPath(new URL("../../../k8s/monitoring/", import.meta.url));
const read = (path: string) => readFileSync(FOLDER + path, "utf8");
const rules = parse(read("alerts.yaml")).groups.flatMap((group) => group.rules);
const queries = JSON.parse(read("dashboard.json")).panels.flatMap(({ targets }) => targets.map(({ expr }) => expr));
const namesIn = (text: string) => [...new Set(text.match(/\b(ninegrid|process|nodejs)_\w+/g))];

async function exposition() {
  const server = await startServer({ webhooks: { url: "http://127.0.0.1/never-called", secret: "s" } });
  return (await fetch(`${server.url}/metrics`)).text();
}

test("every metric and label value that the alerts and the dashboard name is served, and documented", async () => {
  const text = await exposition();
  const served = namesIn(text.replace(/^#.*/gm, ""));
  const named = namesIn(read("alerts.yaml") + read("dashboard.json"));
  expect(named.length).toBeGreaterThan(20);
  expect(named.filter((name) => !served.includes(name))).toEqual([]);
  const filters = [...read("alerts.yaml").matchAll(/(ninegrid_\w+)\{(\w+)=~"(.*?)"/g)];
  const series = filters.flatMap(([, name, label, values]) => values.split("|").map((v) => `${name}{${label}="${v}"}`));
  expect([series.length > 0, series.filter((each) => !text.includes(each))]).toEqual([true, []]);

  const page = read("../../docs/monitoring.md");
  const ours = (names) => names.filter((name) => name.startsWith("ninegrid_")).sort();
  expect(ours(namesIn(page))).toEqual(ours(served));
  expect(rules.filter(({ alert }) => !page.includes(alert))).toEqual([]);
});

describe.skipIf(!hasProgram("promtool"))("promtool", () => {
  function expectToPass(args: string[], { cwd = FOLDER, input = "" } = {}) {
    const { status, stdout, stderr } = spawnSync(program("promtool"), args, { cwd, input, encoding: "utf8" });
    expect(status, stdout + stderr).toBe(0);
  }

  test("passes the alert rules, and a test that fires each one", () => {
    expectToPass(["check", "rules", "alerts.yaml"]);
    expectToPass(["test", "rules", "alerts.test.yaml"]);
    const checks = parse(read("alerts.test.yaml")).tests.flatMap((each) => each.alert_rule_test);
    const fired = checks.filter((check) => check.exp_alerts.length > 0).map((check) => check.alertname);
    expect(new Set(fired)).toEqual(new Set(rules.map(({ alert }) => alert)));
  });

  test("parses every query of the dashboard", () => {
    const records = queries.map((expr, at) => ({ record: `q${at}`, expr: expr.replaceAll("$__rate_interval", "1m") }));
    const cwd = scratchFolder({ "queries.yaml": stringify({ groups: [{ name: "dashboard", rules: records }] }) });
    expectToPass(["check", "rules", "queries.yaml"], { cwd });
  });

  test("finds no fault in the names and types of our metrics", async () => {
    const ours = (await exposition()).split("\n").filter((line) => line.includes("ninegrid_"));
    expectToPass(["check", "metrics"], { input: `${ours.join("\n")}\n` });
  });
});
