#!/bin/sh
# Lints and type-checks the adapters. tests/agents/inside runs them in the real agents.
set -eu
cd "$(dirname "$0")"

# Node and the agents' types come from the agents that the tests run.
agents=$(../tests/agents/install)
PATH=$agents/node/bin:$PATH

if ! cmp -s package-lock.json node_modules/.installed-lock; then
  npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
  cp package-lock.json node_modules/.installed-lock
fi
for scope in @earendil-works @opencode-ai; do
  ln -sfn "$agents/node_modules/$scope" "node_modules/$scope"
done
npm run --silent lint
