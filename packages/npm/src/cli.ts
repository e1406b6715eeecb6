#!/usr/bin/env node
// Runs the binary with the same arguments, input and output, and ends as it does.

import { spawn } from "node:child_process";
import { binaryPath } from "./binary";

const FORWARDED_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

function fail(error: unknown): void {
  console.error(`compaction-ls: ${error instanceof Error ? error.message : String(error)}`);
  process.exitCode = 1;
}

function run(): void {
  const child = spawn(binaryPath(), process.argv.slice(2), { stdio: "inherit" });
  // An editor that ends this process means to end the server.
  for (const signal of FORWARDED_SIGNALS) process.on(signal, () => child.kill(signal));
  child.on("error", fail);
  child.on("exit", (code, signal) => {
    process.exitCode = code ?? 1;
    if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
  });
}

try {
  run();
} catch (error) {
  fail(error);
}
