// Runs main.rs in Node, each time in a process of its own. Usage: node test.mjs MODULE
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const runner = fileURLToPath(new URL("run.mjs", import.meta.url));
const run = (...flags) =>
  execFileSync(process.execPath, [runner, process.argv[2], ...flags], { encoding: "utf8" });
const withSecret = () => {
  const events = run("--secret").trimEnd().split("\n");
  return { secret: events.pop().match(/"secret":\[\d+,\d+\]/)[0], events };
};

assert.match(run(), /^a new state needs a random secret/);

const [first, second] = [withSecret(), withSecret()];
assert.equal(first.events[0], 'OrderShipped A-1001 {"to":"Bergen"}');
assert.deepEqual(first.events, second.events);
assert.notEqual(first.secret, second.secret);
console.log(first.events.join("\n"));
