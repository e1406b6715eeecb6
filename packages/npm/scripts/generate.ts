// Writes src/protocol.ts from the JSON Schema. With --check it only fails if that file is out of date.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { compileFromFile } from "json-schema-to-typescript";

const SCHEMA = join(__dirname, "../protocol.schema.json");
const TYPES = join(__dirname, "../src/protocol.ts");

void compileFromFile(SCHEMA, {
  additionalProperties: false,
  bannerComment: "// Generated from the Rust types by packages/generate. Do not edit.",
  style: { printWidth: 120, bracketSpacing: true },
}).then((types) => {
  if (!process.argv.includes("--check")) {
    writeFileSync(TYPES, types);
  } else if (types !== readFileSync(TYPES, "utf8")) {
    console.error(`${TYPES} is out of date. Run packages/generate.`);
    process.exitCode = 1;
  }
});
