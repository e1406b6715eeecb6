import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import ts from "typescript-eslint";

export default defineConfig(
  { ignores: ["eslint.config.mjs"] },
  js.configs.recommended,
  ts.configs.strictTypeChecked,
  { languageOptions: { parserOptions: { projectService: true } }, rules: { "no-undef": "off" } },
  // Every hook of opencode must return a promise.
  { files: ["opencode/*"], rules: { "@typescript-eslint/require-await": "off" } },
);
