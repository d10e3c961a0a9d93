import { cpus } from "node:os";
import { punctuality, watching } from "./loops.ts";
import { noise } from "./noise.ts";
import { soak } from "./soak.ts";
import { cancel, chunks, firstReply, idleCpu, memory, start } from "./terminal.ts";

const benchmarks = { start, firstReply, chunks, memory, cancel, punctuality, idleCpu, watching, noise, soak };
const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(benchmarks);
const unknown = wanted.find((name) => !benchmarks[name]);
if (unknown) throw new Error(`no benchmark "${unknown}"; there are: ${Object.keys(benchmarks).join(", ")}`);

console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0].model}\n`);
console.log("| what | result | target | met |\n| --- | --- | --- | --- |");
for (const name of wanted) await benchmarks[name]();
