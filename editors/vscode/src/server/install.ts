// A fork names the server's path in its recall command, and the extension's folder is renamed by every update.

import { randomUUID } from "node:crypto";
import { access, constants, mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";

const RETIRED = ".old";

/** Makes sure that `folder` has a copy of the program that can run, and gives its path. */
export async function install(program: string, folder: string): Promise<string> {
  const copy = join(folder, basename(program));
  const [wanted, present] = await Promise.all([readFile(program), readFile(copy).catch(() => undefined)]);
  if (!present?.equals(wanted)) await replace(copy, wanted);
  // The folder may be on a file system that runs nothing.
  await access(copy, constants.X_OK);
  return copy;
}

/** By renaming, so that no other window or agent starts half a file. */
async function replace(path: string, content: Buffer): Promise<void> {
  const staged = `${path}.${randomUUID()}`;
  await mkdir(dirname(path), { recursive: true });
  try {
    await writeFile(staged, content, { mode: 0o755 });
    await rename(staged, path).catch(async () => {
      // Windows lets a running program be moved, but not overwritten.
      await rename(path, staged + RETIRED);
      await rename(staged, path);
    });
  } finally {
    await rm(staged, { force: true });
  }
  await removeRetired(dirname(path));
}

/** One that still runs stays until the next update. */
async function removeRetired(folder: string): Promise<void> {
  const retired = (await readdir(folder)).filter((name) => name.endsWith(RETIRED));
  await Promise.allSettled(retired.map((name) => rm(join(folder, name))));
}
