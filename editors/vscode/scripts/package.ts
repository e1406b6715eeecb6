// Builds the .vsix for one platform, with the server inside.

import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { createVSIX } from "@vscode/vsce";
import { buildSync } from "esbuild";
import manifest from "../package.json";
import { errorMessage } from "../src/text";

const USAGE = "npm run package -- [--binary PATH [--target VSCE_TARGET]] [--out FILE.vsix]";
const EXTENSION = resolve(__dirname, "..");
const REPOSITORY = resolve(EXTENSION, "../..");

function buildServer(): string {
  const args = ["build", "--release", "--locked", "--bin", "compaction-ls", "--message-format=json-render-diagnostics"];
  const lines = execFileSync("cargo", args, {
    cwd: REPOSITORY,
    stdio: ["ignore", "pipe", "inherit"],
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  const built = lines
    .trim()
    .split("\n")
    .map((line) => (JSON.parse(line) as { executable?: string }).executable)
    .find(Boolean);
  if (!built) throw new Error("cargo built no compaction-ls.");
  return built;
}

async function main(): Promise<void> {
  const text = { type: "string" } as const;
  const { values } = parseArgs({ options: { binary: text, target: text, out: text } });
  if (values.target && !values.binary) throw new Error("--target needs --binary, a server built for that target.");
  // npm runs scripts in the package's folder; the user's paths start from their own.
  const given = (path: string): string => resolve(process.env.INIT_CWD ?? ".", path);
  const target = values.target ?? `${process.platform}-${process.arch}`;
  const binary = values.binary ? given(values.binary) : buildServer();
  if (!existsSync(binary)) throw new Error(`There is no server at ${binary}.`);
  const packagePath = values.out
    ? given(values.out)
    : join(EXTENSION, `${manifest.name}-${target}-${manifest.version}.vsix`);

  const stage = mkdtempSync(join(tmpdir(), "compaction-vsix-"));
  try {
    const server = join(stage, "server", target.startsWith("win32") ? "compaction-ls.exe" : "compaction-ls");
    cpSync(binary, server, { dereference: true });
    chmodSync(server, 0o755);
    cpSync(join(REPOSITORY, "LICENSE"), join(stage, "LICENSE"));
    for (const name of ["package.json", "summary.tmLanguage.json", "icon.png"])
      cpSync(join(EXTENSION, name), join(stage, name));
    // An extension's page shows only images from the web.
    const readme = readFileSync(join(EXTENSION, "README.md"), "utf8");
    writeFileSync(join(stage, "README.md"), readme.replace(/^!\[.*$/gm, ""));
    buildSync({
      entryPoints: [join(EXTENSION, "src/extension.ts")],
      outfile: join(stage, manifest.main),
      bundle: true,
      minify: true,
      platform: "node",
      target: "node20",
      external: ["vscode"],
    });
    await createVSIX({
      cwd: stage,
      packagePath,
      target,
      dependencies: false,
      allowMissingRepository: true,
    });
  } finally {
    rmSync(stage, { recursive: true });
  }
}

main().catch((error: unknown) => {
  console.error(`${errorMessage(error)}\nUsage: ${USAGE}`);
  process.exitCode = 1;
});
