#!/bin/sh
# Lints the extension and tests it with a real server: test.sh BINARY
# code-server goes into COMPACTION_LS_TOOLS. CODE_SERVER and CHROMIUM name programs that you already have.
set -eu

if [ $# -ne 1 ] || [ ! -x "$1" ]; then
  echo "usage: $0 PATH_OF_COMPACTION_LS" >&2
  exit 2
fi
COMPACTION_LS_BINARY=$(realpath "$1")
here=$(realpath "$(dirname "$0")")
tools=${COMPACTION_LS_TOOLS:-$here/../../.tools}
mkdir -p "$tools"
tools=$(realpath "$tools")
cd "$here"

skip() {
  echo "SKIPPED: $1" >&2
  [ "${CI:-}" != true ] || exit 1
  exit 0
}

find_chromium() {
  command -v chromium || command -v chromium-browser || command -v google-chrome
}

command -v npm >/dev/null || skip "all VS Code tests: they need Node.js 20 or later, with npm."
if ! cmp -s package-lock.json node_modules/.installed-lock; then
  npm ci --ignore-scripts --no-audit --no-fund --loglevel=error || skip "all VS Code tests: npm ci failed."
  cp package-lock.json node_modules/.installed-lock
fi

export COMPACTION_LS_BINARY
npm run --silent lint
npm run --silent test:unit

if [ -z "${CODE_SERVER:-}" ]; then
  CODE_SERVER=$tools/code-server/bin/code-server
  [ -x "$CODE_SERVER" ] ||
    micromamba create --yes --quiet --prefix "$tools/code-server" --override-channels -c conda-forge code-server=4.114 ||
    skip "the test in VS Code: install micromamba, or set CODE_SERVER to a code-server."
fi

if [ -z "${CHROMIUM:-}" ]; then
  if ! find_chromium >/dev/null && [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium >/dev/null
  fi || true
  CHROMIUM=$(find_chromium) || skip "the test in VS Code: install Chromium, or set CHROMIUM to it."
fi

export CODE_SERVER CHROMIUM COMPACTION_LS_TOOLS="$tools"
../../tests/agents/install >/dev/null || skip "the test in VS Code: pi could not be installed."
npm run --silent test:e2e
