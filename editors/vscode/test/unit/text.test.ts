import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { parseWindow, timeAgo } from "../../src/format";
import { commandLine } from "../../src/shell";
import { markdownLine, plainLine } from "../../src/text";

test("plain text holds no link, icon, line break or change of direction", () => {
  assert.equal(plainLine("[a](command:b)\r\n\u202e$(zap) "), "[a]\u2060(command:b) $\u2060(zap)");
});

test("long text is cut between characters", () => {
  assert.equal(plainLine("😀".repeat(9), 4), "😀😀😀…");
  assert.equal(plainLine("😀".repeat(4), 4), "😀".repeat(4));
});

test("Markdown and HTML are escaped", () => {
  assert.equal(markdownLine("<i>*a*</i> \\ &lt;"), String.raw`\<i\>\*a\*\<\/i\> \\ \&lt\;`);
});

test("a shell gets each argument as it is", () => {
  const args = ["it's", "$HOME `id` $(id)", "a b;c", "back\\slash\\", "", "*", "~", '"', "세션"];
  const output = execFileSync("sh", ["-c", commandLine(["printf", "%s\\n", ...args], "/bin/sh")], { encoding: "utf8" });
  assert.deepEqual(output.split("\n").slice(0, -1), args);
});

test("Windows shells get their own quoting", () => {
  assert.equal(commandLine(["pi", "it's $x"], "C:\\Program Files\\PowerShell\\7\\pwsh.exe"), "pi 'it''s $x'");
  assert.equal(commandLine(["pi", "C:\\a b\\%x%"], "C:\\Windows\\CMD.EXE"), 'pi "C:\\a b\\"^%"x"^%""');
});

test("a control character is never typed into a terminal", () => {
  assert.throws(() => commandLine(["pi", "a\u0003b"], "/bin/sh"), /control character/);
});

test("a window size is read as people type it, and refused where it is ambiguous", () => {
  for (const text of ["200000", " 200K ", "200 k", "200,000", "200_000", "0.2M"])
    assert.equal(parseWindow(text), 200_000);
  for (const text of ["", "0", "200", "0.5k", "-5", "200.000", "1,5M", "lots", "9".repeat(30)])
    assert.equal(parseWindow(text), undefined);
});

test("times are told in the largest whole unit", () => {
  const told = [-5000, 59_000, 60_000, 7_300_000, 200_000_000].map((elapsed) => timeAgo(0, elapsed));
  assert.deepEqual(told, ["just now", "just now", "1 minute ago", "2 hours ago", "2 days ago"]);
});
