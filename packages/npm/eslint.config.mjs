import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import ts from "typescript-eslint";

const nodeTest = { from: "package", package: "node:test", name: "test" };

export default defineConfig({ ignores: ["eslint.config.mjs", "src/protocol.ts"] }, js.configs.recommended, {
  files: ["**/*.ts"],
  extends: [ts.configs.strictTypeChecked],
  languageOptions: { parserOptions: { projectService: true } },
  rules: { "@typescript-eslint/no-floating-promises": ["error", { allowForKnownSafeCalls: [nodeTest] }] },
});
