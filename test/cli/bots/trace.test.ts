import { join } from "node:path";
import { expect, test } from "vitest";
import { readTrace } from "../../../src/cli/bots/trace.js";
import { scratchFolder } from "../../support/cli.js";
import { dataFile } from "../../support/data.js";

const read = (text: string) => readTrace(join(scratchFolder({ trace: text }), "trace"), { scale: 2, fps: 10 });

test.each([
  ["tabs", "10.0\t1.0\t1.5\t-2\n20.0\t2.0\t0\t0\n30.0\t1.0\t2\t3\n"],
  ["spaces, out of order", " 20  2 0 0\n\n30 1 2 3\n# note\n10 1 1.5 -2"],
  ["a spreadsheet's CSV", '\uFEFFframe,id,x,y\r\n"10","1","1.5","-2"\r\n20,2,0,0\r\n30,1,2,3\r\n,,,\r\n'],
  ["a header in another order", "ID,X,Y,Frame\n1,1.5,-2,10\n2,0,0,20\n1,2,3,30"],
])("a trace with %s gives the same walkers", async (_, text) => {
  expect(await read(text)).toEqual([
    [
      { seconds: 0, x: 3, z: -4 },
      { seconds: 2, x: 4, z: 6 },
    ],
    [{ seconds: 1, x: 0, z: 0 }],
  ]);
});

test("a bad row is named by its line", async () => {
  await expect(read("0 1 1 1\n10;1;1,5;2")).rejects.toThrow("line 2 must be frame, id, x, y");
  await expect(read("0 1 1 NaN")).rejects.toThrow("line 1");
  await expect(read("")).rejects.toThrow("no row");
});

test("the recorded pedestrians are all read", async () => {
  const walkers = await readTrace(dataFile("ucy-students003.txt"), { scale: 1, fps: 25 });
  expect([walkers.length, walkers.flat().length]).toEqual([434, 17_953]);
});
