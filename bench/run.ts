import { cpus } from "node:os";
import { flood, followLatency, kinds, steadyStream } from "./follow.ts";
import { punctuality, watching } from "./loops.ts";
import { drift, noise } from "./noise.ts";
import { parsers } from "./parsers.ts";
import { night, soak } from "./soak.ts";
import { cancel, chunks, firstReply, idleCpu, memory, quietWatch, start } from "./terminal.ts";

const benchmarks = {
  start,
  firstReply,
  chunks,
  memory,
  cancel,
  punctuality,
  idleCpu,
  quietWatch,
  watching,
  noise,
  drift,
  kinds,
  flood,
  steadyStream,
  followLatency,
  parsers,
  soak,
  night,
};
const names = process.argv.slice(2).filter((word) => !word.includes("/"));
const logs = process.argv.slice(2).find((word) => word.includes("/"));
const wanted = names.length > 0 ? names : Object.keys(benchmarks);
const unknown = wanted.find((name) => !benchmarks[name]);
if (unknown) throw new Error(`no benchmark "${unknown}"; there are: ${Object.keys(benchmarks).join(", ")}`);

console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0].model}\n`);
console.log("| what | result | target | met |\n| --- | --- | --- | --- |");
for (const name of wanted) await benchmarks[name](logs);
