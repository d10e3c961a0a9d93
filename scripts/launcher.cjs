#!/usr/bin/env node
// Starts the program, from the code that the build compiled if this very Node compiled it.
const { readFileSync } = require("node:fs");
const { Script } = require("node:vm");

const stem = `${__dirname}/PROGRAM`;

// V8 accepts the cache of a neighbouring version of Node, and then crashes, so the file's name has to tell them apart.
function readCache() {
  try {
    return readFileSync(`${stem}-${process.version}-${process.platform}-${process.arch}.cache`);
  } catch {
    return undefined;
  }
}

if (process.getBuiltinModule) {
  const filename = `${stem}.js`;
  const script = new Script(readFileSync(filename, "utf8"), { filename, cachedData: readCache() });
  script.runInThisContext()(require, __filename);
} else {
  console.error(`loopchat: this is Node ${process.version}, and it needs Node ENGINES`);
  process.exitCode = 1;
}
