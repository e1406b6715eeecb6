/** The path of the binary that npm installed for this platform, in an optional dependency. */
export function binaryPath(): string {
  const platformPackage = `@compaction-ls/${process.platform}-${process.arch}`;
  try {
    return require.resolve(`${platformPackage}/compaction-ls${process.platform === "win32" ? ".exe" : ""}`);
  } catch (cause) {
    throw new Error(
      `The package ${platformPackage}, which holds the binary, is not installed. Install compaction-ls again without ` +
        "--omit=optional. There are binaries for Linux with glibc and for macOS, on x64 and arm64, and for Windows on " +
        "x64. Elsewhere, build it with cargo.",
      { cause },
    );
  }
}
