// Prints what main.rs answers. Usage: node run.mjs MODULE [--secret]
import { getRandomValues } from "node:crypto";
import { readFileSync } from "node:fs";

const [path, flag] = process.argv.slice(2);
// No imports: the crates ask nothing of their surroundings.
const { exports } = (await WebAssembly.instantiate(readFileSync(path), {})).instance;
const memory = () => Buffer.from(exports.memory.buffer);

const label = "<mailbox>";
const mailbox = memory().indexOf(label + "\0".repeat(1024));
if (mailbox < 0) throw new Error(`${path} has no mailbox`);
if (flag === "--secret") memory().set(getRandomValues(new Uint8Array(16)), mailbox + label.length);
exports.main(0, 0);
console.log(memory().toString("utf8", mailbox, memory().indexOf(0, mailbox)));
