#!/bin/sh
# Lints and type-checks the plugin, then tests it in headless Neovim against the server.
# Usage: test.sh BINARY [PATTERN]    PATTERN picks tests by name. NVIM_BIN names another Neovim to test in.
set -u

if [ ! -f "${1:-}" ] || [ ! -x "$1" ]; then
  echo "usage: $0 BINARY [PATTERN], where BINARY is a built compaction-ls" >&2
  exit 2
fi
binary=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
pattern=${2:-}
plugin=$(cd "$(dirname "$0")" && pwd)
tools=${COMPACTION_LS_TOOLS:-$plugin/../../.tools}
mkdir -p "$tools" && tools=$(cd "$tools" && pwd)/nvim || exit 1
scratch=$(mktemp -d) || exit 1
trap 'rm -rf "$scratch"' EXIT
cd "$plugin" || exit 1
export COMPACTION_LS_TOOLS="${tools%/nvim}"
PATH=$tools/bin:$PATH

if [ ! -x "$tools/bin/nvim" ] && command -v micromamba >/dev/null; then
  echo "nvim: installing Neovim and the linters into $tools"
  micromamba create --yes --quiet --prefix "$tools" --override-channels --channel conda-forge \
    nvim=0.12 stylua=2.5 selene=0.29 lua-language-server=3.17 || rm -rf "$tools"
fi
nvim=$(command -v "${NVIM_BIN:-nvim}")

passed=0
failed=0

skip() {
  echo "nvim: skipped $1. Put it on PATH, or micromamba, which installs it."
  if [ "${CI:-}" = true ]; then failed=$((failed + 1)); fi
}

# No test sees the user's configuration, agents or keys.
isolated() {
  mkdir -p "$scratch/home"
  env -i PATH="$PATH" COMPACTION_LS_TOOLS="$COMPACTION_LS_TOOLS" HOME="$scratch/home" TMPDIR="$scratch" LANG=C.UTF-8 "$@"
}

check() {
  if ! command -v "$1" >/dev/null; then
    skip "$1, which is missing"
  elif isolated VIMRUNTIME="$runtime" "$@" >"$scratch/output" 2>&1; then
    echo "ok   $1"
    passed=$((passed + 1))
  else
    echo "FAIL $1" && cat "$scratch/output"
    failed=$((failed + 1))
  fi
}

runtime=
if [ -n "$nvim" ]; then
  runtime=$(isolated "$nvim" --clean --headless -c 'if has("nvim-0.11") | echo $VIMRUNTIME | endif' -c quit 2>&1)
fi

check stylua --check .
check selene .
if [ -d "$runtime" ]; then
  check lua-language-server --check . --checklevel Hint --logpath "$scratch/log" --metapath "$scratch/meta"
  # A Neovim for each file, so that none depends on another.
  for spec in tests/*_spec.lua; do
    if [ "${spec#tests/real_}" != "$spec" ] && ! ../../tests/agents/install >/dev/null; then
      skip "$spec, whose agent could not be installed"
      continue
    fi
    rm -rf "${scratch:?}/home"
    isolated "$nvim" --clean --headless -l tests/run.lua "$spec" "$binary" "$pattern" >"$scratch/output" 2>&1
    status=$?
    cat "$scratch/output"
    passed=$((passed + $(grep -c '^ok ' "$scratch/output")))
    failures=$(grep -c '^FAIL ' "$scratch/output")
    if [ "$status" -ne 0 ] && [ "$failures" -eq 0 ]; then
      echo "FAIL $spec ended with status $status"
      failures=1
    fi
    failed=$((failed + failures))
  done
else
  skip "the type check and the tests, which need Neovim 0.11 or later"
fi

echo "nvim: $passed passed, $failed failed"
[ "$failed" -eq 0 ]
