#!/bin/sh
# Lints and type-checks the adapters. tests/agents/inside runs them in the real agents.
set -eu
cd "$(dirname "$0")"

if ! cmp -s package-lock.json node_modules/.installed-lock; then
  npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
  cp package-lock.json node_modules/.installed-lock
fi
# pi's types come from the same pi that the tests run.
ln -sfn "$(../tests/agents/install)/node_modules/@earendil-works" node_modules/@earendil-works
npm run --silent lint
