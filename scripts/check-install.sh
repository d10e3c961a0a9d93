#!/usr/bin/env bash
# Installs the package outside the checkout, from a tarball and from a git URL, and runs it.
# The git URL sees only what is committed.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

(cd "$checkout" && npm pack --silent --pack-destination "$scratch" >/dev/null)
for source in "$scratch"/loopchat-*.tgz "git+file://$checkout"; do
  project=$(mktemp -d "$scratch/project.XXXX")
  cd "$project"
  git init --quiet
  echo '{}' >package.json
  npm install --silent --engine-strict "$source"
  says() { HOME=$scratch node_modules/.bin/loopchat "${@:2}" </dev/null | grep -F -- "$1" >/dev/null; }
  says 'Loop finished after 2/2' /loop 1s --count 2 /git status
  says 'Synopsis' /help loop
  says '/review-pr' /help
  says 'Loop finished after 1/1' /loop --cron '* * * * * *' --count 1 /git status
  node --input-type=module -e 'import { createSession } from "loopchat"; await createSession({ env: {} }).dispose()'
  node --input-type=module -e 'import { createSession } from "loopchat";
    const session = createSession({ env: {} });
    const { ok } = await fetch(new URL("/main.js", await session.web.open()));
    await session.dispose();
    process.exitCode = ok ? 0 : 1'
  echo "installed and ran: ${source##*/}"
done
