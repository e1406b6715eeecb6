import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createVSIX } from "@vscode/vsce";
import { buildSync } from "esbuild";
import { requiredVariable } from "../../environment";

const EXTENSION = resolve(__dirname, "../../..");

export function packageExtension(folder: string): string {
  const out = join(folder, "compaction.vsix");
  const binary = requiredVariable("COMPACTION_LS_BINARY");
  execFileSync("npm", ["run", "package", "--", "--binary", binary, "--out", out], { cwd: EXTENSION });
  return out;
}

/** The companion runs the README's example as it is printed there. */
export async function packageCompanion(folder: string): Promise<string> {
  const cwd = join(folder, "companion");
  mkdirSync(cwd);
  const example = /```js\r?\n(.*?)```/s.exec(readFileSync(join(EXTENSION, "README.md"), "utf8"))?.[1];
  if (!example) throw new Error("The README has no example of the API.");
  buildSync({
    entryPoints: [join(__dirname, "companion.ts")],
    outfile: join(cwd, "main.js"),
    banner: { js: example },
    bundle: true,
    platform: "node",
    external: ["vscode"],
  });
  const manifest = {
    name: "companion",
    publisher: "test",
    version: "1.0.0",
    engines: { vscode: "^1.104.0" },
    main: "main.js",
    files: ["main.js"],
    activationEvents: ["onStartupFinished"],
    extensionDependencies: ["compaction-ls.compaction-ls"],
    contributes: {
      commands: ["Chat", "Overflow", "Recall"].map((title) => ({
        command: `companion.${title}`,
        category: "Companion",
        title,
      })),
      languageModelChatProviders: [{ vendor: "companion", displayName: "Companion" }],
    },
  };
  writeFileSync(join(cwd, "package.json"), JSON.stringify(manifest));
  const packagePath = join(folder, "companion.vsix");
  await createVSIX({ cwd, packagePath, dependencies: false, allowMissingRepository: true, skipLicense: true });
  return packagePath;
}
