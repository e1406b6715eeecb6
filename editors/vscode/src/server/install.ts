// Copies the bundled server to a path that does not change. Every update renames the extension's folder, which
// would break the recall command in existing forks, since that command holds the server's path.

import { randomUUID } from "node:crypto";
import { access, constants, mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";

const REPLACED_SUFFIX = ".old";

/** Makes sure that `folder` has a copy of the program that can run, and gives its path. */
export async function install(program: string, folder: string): Promise<string> {
  const copy = join(folder, basename(program));
  const [wanted, present] = await Promise.all([readFile(program), readFile(copy).catch(() => undefined)]);
  if (!present?.equals(wanted)) await replaceAtomically(copy, wanted);
  // The folder may be on a file system that does not allow programs to run.
  await access(copy, constants.X_OK);
  return copy;
}

/** Writes a temporary file and renames it, so that no other window or agent starts a half-written program. */
async function replaceAtomically(path: string, content: Buffer): Promise<void> {
  const staged = `${path}.${randomUUID()}`;
  await mkdir(dirname(path), { recursive: true });
  try {
    await writeFile(staged, content, { mode: 0o755 });
    await rename(staged, path).catch(async () => {
      // Windows lets a running program be moved, but not overwritten.
      await rename(path, staged + REPLACED_SUFFIX);
      await rename(staged, path);
    });
  } finally {
    await rm(staged, { force: true });
  }
  await removeReplaced(dirname(path));
}

/** A replaced program that is still running cannot be removed. The next update tries again. */
async function removeReplaced(folder: string): Promise<void> {
  const replaced = (await readdir(folder)).filter((name) => name.endsWith(REPLACED_SUFFIX));
  await Promise.allSettled(replaced.map((name) => rm(join(folder, name))));
}
