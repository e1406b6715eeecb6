// Packs the package that holds one platform's binary, and the package that users install, which depends on them all.

import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import manifest from "../package.json";

const USAGE = "npm run package -- --binary PATH --out FOLDER [--target PLATFORM-ARCH]";
/** The same as in the release workflow. */
const TARGETS = ["linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64", "win32-x64"];
const PACKAGE = resolve(__dirname, "..");

function node(...args: string[]): void {
  execFileSync(process.execPath, args, { stdio: ["ignore", "ignore", "inherit"] });
}

/** `fill` puts the package's files into an empty folder, and returns its manifest. */
function pack(npm: string, out: string, fill: (stage: string) => object): void {
  const stage = mkdtempSync(join(tmpdir(), "compaction-npm-"));
  try {
    writeFileSync(join(stage, "package.json"), JSON.stringify(fill(stage), null, 2));
    cpSync(join(PACKAGE, "../../LICENSE"), join(stage, "LICENSE"));
    node(npm, "pack", stage, "--pack-destination", out, "--loglevel=error");
  } finally {
    rmSync(stage, { recursive: true });
  }
}

function platformPackage(stage: string, binary: string, target: string): object {
  const [os, cpu] = target.split("-");
  const copy = join(stage, os === "win32" ? "compaction-ls.exe" : "compaction-ls");
  cpSync(binary, copy, { dereference: true });
  chmodSync(copy, 0o755);
  return {
    name: `@compaction-ls/${target}`,
    version: manifest.version,
    description: `The binary of compaction-ls for ${target}. Install compaction-ls, which chooses it.`,
    license: manifest.license,
    os: [os],
    cpu: [cpu],
    libc: os === "linux" ? ["glibc"] : undefined,
    // Yarn's Plug'n'Play cannot run a program from inside a zip file.
    preferUnplugged: true,
  };
}

function mainPackage(stage: string): object {
  const tsc = require.resolve("typescript/bin/tsc");
  node(tsc, "--project", join(PACKAGE, "tsconfig.build.json"), "--outDir", join(stage, "dist"));
  for (const name of ["README.md", "protocol.schema.json"]) cpSync(join(PACKAGE, name), join(stage, name));
  // These stand only in the packed manifest, so that `npm ci` in a checkout does not look for them.
  const optionalDependencies = Object.fromEntries(TARGETS.map((name) => [`@compaction-ls/${name}`, manifest.version]));
  const forDevelopers = { private: undefined, scripts: undefined, devDependencies: undefined, prettier: undefined };
  return { ...manifest, ...forDevelopers, optionalDependencies };
}

const text = { type: "string" } as const;
const { values } = parseArgs({ options: { binary: text, out: text, target: text } });
const { binary, out, target = `${process.platform}-${process.arch}` } = values;
const npm = process.env.npm_execpath;
if (!npm || !binary || !out || !TARGETS.includes(target)) {
  console.error(`Usage: ${USAGE}\nThe targets are ${TARGETS.join(", ")}.`);
  process.exit(2);
}
// npm runs scripts in the package's folder; the user's paths start from their own.
const given = (path: string): string => resolve(process.env.INIT_CWD ?? ".", path);
mkdirSync(given(out), { recursive: true });
pack(npm, given(out), (stage) => platformPackage(stage, given(binary), target));
pack(npm, given(out), mainPackage);
