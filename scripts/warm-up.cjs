// Runs the built program as far as its prompt, on a pretend terminal, and saves the code that V8 compiled on the way.
// A cache of everything would take longer to load than it saves.
const { readFileSync, writeFileSync } = require("node:fs");
const { createRequire } = require("node:module");
const { Script } = require("node:vm");

const stem = process.argv.pop();
const script = new Script(readFileSync(`${stem}.js`, "utf8"), { filename: "program.js" });
for (const stream of [process.stdin, process.stdout]) Object.assign(stream, { isTTY: true, setRawMode() {} });
const cache = `${stem}-${process.version}-${process.platform}-${process.arch}.cache`;
process.on("exit", () => writeFileSync(cache, script.createCachedData()));
script.runInThisContext()(createRequire(stem), `${stem}.js`);
