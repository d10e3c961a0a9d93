#!/usr/bin/env node
// Starts the program from the code that the build compiled. Another version of Node rejects that, and compiles afresh.
const { readFileSync } = require("node:fs");
const { Script } = require("node:vm");

const stem = `${__dirname}/PROGRAM`;
const options = { filename: `${stem}.js`, cachedData: readFileSync(`${stem}.cache`) };
new Script(readFileSync(options.filename, "utf8"), options).runInThisContext()(require, __filename);
