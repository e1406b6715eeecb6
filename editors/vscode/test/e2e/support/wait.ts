import { setTimeout as sleep } from "node:timers/promises";

/** Long enough for a loaded machine. Only a failing test waits this long. */
export const TIMEOUT_MS = 90_000;

/** Tries until `check` gives something other than undefined or false, without throwing. */
export async function eventually<T>(check: () => T | undefined | false | Promise<T | undefined | false>): Promise<T> {
  const deadline = Date.now() + TIMEOUT_MS;
  let cause: unknown;
  while (Date.now() < deadline) {
    try {
      const value = await check();
      if (value !== undefined && value !== false) return value;
    } catch (error) {
      cause = error;
    }
    await sleep(100);
  }
  throw new Error(`Never came true: ${check.toString()}`, { cause });
}
