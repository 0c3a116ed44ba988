// Fails if a folder of src/ or test/ holds too many files to take in at a glance.
import { execFileSync } from "node:child_process";
import { dirname } from "node:path";

const MOST_FILES = 20;

const listing = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "src", "test"];
const counts = new Map();
for (const path of execFileSync("git", listing, { encoding: "utf8" }).split("\0")) {
  counts.set(dirname(path), (counts.get(dirname(path)) ?? 0) + 1);
}
for (const [folder, count] of counts) {
  if (count <= MOST_FILES) continue;
  console.error(`${folder} has ${count} files, and the limit is ${MOST_FILES}. Sort them into subfolders by job.`);
  process.exitCode = 1;
}
