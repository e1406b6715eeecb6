import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import fs from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test, type TestContext } from "node:test";
import { install } from "../../src/server/install";

/** A storage folder, and a maker of extension folders whose server prints its version. */
function scratch(context: TestContext) {
  const home = mkdtempSync(join(tmpdir(), "compaction-"));
  context.after(() => {
    rmSync(home, { recursive: true });
  });
  const bundle = (version: string) => {
    const program = join(home, `extension-${version}`, "compaction-ls");
    mkdirSync(dirname(program));
    writeFileSync(program, `#!/bin/sh\nprintf ${version}\n`);
    return program;
  };
  return { storage: join(home, "storage/server"), bundle };
}

const versionAt = (program: string) => execFileSync(program, { env: {}, encoding: "utf8" });

test("the path from before an update runs the new server", async (context) => {
  const { storage, bundle } = scratch(context);
  const old = bundle("1");
  const path = await install(old, storage);
  rmSync(dirname(old), { recursive: true });
  assert.equal(versionAt(path), "1");
  assert.equal(await install(bundle("2"), storage), path);
  assert.equal(versionAt(path), "2");
});

test("a copy that is current is left alone", async (context) => {
  const { storage, bundle } = scratch(context);
  const program = bundle("1");
  const { ino } = statSync(await install(program, storage));
  assert.equal(statSync(await install(program, storage)).ino, ino);
});

test("windows that open together leave one whole copy", async (context) => {
  const { storage, bundle } = scratch(context);
  const program = bundle("1");
  const paths = await Promise.all(Array.from({ length: 8 }, () => install(program, storage)));
  assert.deepEqual(new Set(paths.map(versionAt)), new Set(["1"]));
  assert.deepEqual(readdirSync(storage), ["compaction-ls"]);
});

test("under the rules of Windows a running copy is moved aside, and removed by the next update", async (context) => {
  const { storage, bundle } = scratch(context);
  const path = await install(bundle("1"), storage);
  const running = readFileSync(path);
  const refuseIfRunning = (file: string) => {
    if (existsSync(file) && readFileSync(file).equals(running)) throw new Error("EPERM");
  };
  const { rename, rm } = fs;
  context.mock.method(fs, "rename", async (from: string, to: string) => {
    refuseIfRunning(to);
    await rename(from, to);
  });
  context.mock.method(fs, "rm", async (file: string, options?: object) => {
    refuseIfRunning(file);
    await rm(file, options);
  });
  await install(bundle("2"), storage);
  assert.deepEqual([versionAt(path), readdirSync(storage).length], ["2", 2]);
  context.mock.restoreAll();
  await install(bundle("3"), storage);
  assert.deepEqual([versionAt(path), readdirSync(storage)], ["3", ["compaction-ls"]]);
});

test("an update that fails leaves the old copy, and nothing else", async (context) => {
  const { storage, bundle } = scratch(context);
  const path = await install(bundle("1"), storage);
  context.mock.method(fs, "rename", () => Promise.reject(new Error("EIO")));
  await assert.rejects(install(bundle("2"), storage), /EIO/);
  assert.deepEqual([versionAt(path), readdirSync(storage)], ["1", ["compaction-ls"]]);
});
