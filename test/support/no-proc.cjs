// Hides /proc from a Node process that loads this file first, as if it ran on macOS. Its children, such as ps, see it.

const fs = require("node:fs");

const hidden = (path) => (typeof path === "string" && /^\/proc(\/|$)/.test(path) ? `/hidden${path}` : path);

for (const name of ["existsSync", "readFileSync", "readdirSync", "readlinkSync"]) {
  const real = fs[name];
  fs[name] = (path, ...rest) => real(hidden(path), ...rest);
}
require("node:module").syncBuiltinESMExports();
