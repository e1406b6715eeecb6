#!/bin/sh
# Tries a built binary, and packs it as an archive, as a .vsix, for npm and as a wheel. It needs npm and uv.
# Run it from the top of the repository, after `cargo build --release`:
#   package.sh FOLDER_OF_THE_BINARY TARGET OUTPUT_FOLDER
set -eu

target=$2
case $target in
  win32-*) binary=$1/compaction-ls.exe ;;
  *) binary=$1/compaction-ls ;;
esac
version=$("$binary" --version | cut -d ' ' -f 2)
extension_version=$(node -p 'require("./editors/vscode/package.json").version')
npm_version=$(node -p 'require("./packages/npm/package.json").version')
if [ "${TAG:-v$version} $extension_version $npm_version" != "v$version $version $version" ]; then
  echo "Versions differ: tag ${TAG:-none}, server $version, extension $extension_version, npm package $npm_version." >&2
  exit 1
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$3"
output=$(cd "$3" && pwd)

"$binary" --home "$scratch/data" import examples/session.jsonl --conversation trial >/dev/null
"$binary" --home "$scratch/data" compact --conversation trial --keep-recent-tokens 0 --json | grep -q '"status": *"compacted"'

name=compaction-ls-$version-$target
mkdir -p "$scratch/$name/completions"
cp "$binary" LICENSE README.md "$scratch/$name"
for shell in bash zsh fish powershell; do
  "$binary" --home "$scratch/data" completions $shell >"$scratch/$name/completions/compaction-ls.$shell"
done
case $target in
  win32-*) (cd "$scratch" && 7z a "$output/$name.zip" "$name") ;;
  *) tar -C "$scratch" -czf "$output/$name.tar.gz" "$name" ;;
esac

npm --prefix editors/vscode ci --ignore-scripts --no-audit --no-fund
npm --prefix editors/vscode run package -- --binary "$binary" --target "$target" --out "$output/$name.vsix"

npm --prefix packages/npm ci --ignore-scripts --no-audit --no-fund
npm --prefix packages/npm run package -- --binary "$binary" --target "$target" --out "$output"
npm install --prefix "$scratch/npm" --ignore-scripts --no-audit --no-fund \
  "$output/compaction-ls-$target-$version.tgz" "$output/compaction-ls-$version.tgz"
"$scratch/npm/node_modules/.bin/compaction-ls" --version

# maturin finds the release build in cargo's folder.
(cd packages/python && uv tool run 'maturin~=1.17' build --release --locked --out "$scratch/wheel")
uv tool run --from "$scratch"/wheel/*.whl compaction-ls --version
cp "$scratch"/wheel/*.whl "$output"
