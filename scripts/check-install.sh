#!/usr/bin/env bash
# Runs the README's lines for a git URL, and installs a tarball as a project's library. Git sees only what is committed.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
git init --quiet
export URL=file://$checkout npm_config_prefix=$scratch/global npm_config_cache=$scratch/cache npm_config_yes=true
export npm_config_engine_strict=true npm_config_loglevel=error

readme_line() { grep -F 'git+$URL' "$checkout/README.md" | grep "^$1 " | sed 's/ *#.*//'; }

check_program() {
  says() { HOME=$scratch "$program" "${@:2}" </dev/null | grep -F -- "$1" >/dev/null; }
  local program=$1
  says 'Loop finished after 2/2' /loop 1s --count 2 /git status
  says 'Synopsis' /help loop
  says '/review-pr' /help
  says 'Loop finished after 1/1' /loop --cron '* * * * * *' --count 1 /git status
}

eval "$(readme_line npx) /loop 1s --count 1 /git status" </dev/null | grep -F 'Loop finished after 1/1' >/dev/null
echo "ran from a git URL"

eval "$(readme_line npm)" >/dev/null
check_program global/bin/loopchat
echo "installed from a git URL"

mkdir project
(cd "$checkout" && npm pack --silent --pack-destination "$scratch/project" >/dev/null)
cd project
echo '{}' >package.json
npm install --silent ./loopchat-*.tgz
check_program node_modules/.bin/loopchat
node --input-type=module -e 'import { createSession } from "loopchat";
  const session = createSession({ env: {} });
  const { ok } = await fetch(new URL("/main.js", await session.web.open()));
  await session.dispose();
  process.exitCode = ok ? 0 : 1'
echo "installed from a tarball"
