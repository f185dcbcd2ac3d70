import { closeSync, openSync, readFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { execa } from "execa";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { formatDiagnostics } from "../../src/cli/render/diagnostic.ts";
import { lineReporter } from "../../src/cli/render/reporter.ts";
import { StepLog } from "../../src/cli/render/steps.ts";
import { printSummary } from "../../src/cli/render/summary.ts";
import { colorsFor } from "../../src/cli/render/text.ts";
import { showInXcode } from "../../src/cli/render/xcode.ts";
import { checkDefine, readDefineFile } from "../../src/dart/project/defines.ts";
import { knownSecrets, maskCommand, Secrets } from "../../src/system/secrets.ts";
import { cli, cliJson, cliPath, testEnv } from "../support/cli.ts";
import { tempDir } from "../support/files.ts";
import { configWith, helloProject } from "../support/programs.ts";

afterEach(() => {
  vi.restoreAllMocks();
});

/** The lines that `action` writes to `stream`, without colours. */
function linesOf(stream: NodeJS.WriteStream, action: () => void) {
  const write = vi.spyOn(stream, "write").mockReturnValue(true);
  action();
  return stripVTControlCharacters(write.mock.calls.map(([text]) => text).join(""))
    .trimEnd()
    .split("\n");
}

test("a log shows 20 diagnostics of one code and counts the rest, and none comes after the closing line", async () => {
  const dir = helloProject(
    configWith(`hooks.run.tap("mine", (build) => {
      for (let i = 0; i < 3000; i++) build.report({ code: "many", severity: "warning", message: i + "!".repeat(100) });
      build.report({ code: "rare", severity: "warning", message: "Once." });
    });`),
  );
  const { stderr } = await cli(dir, ["debug", "--offline"]);
  expect([stderr.match(/!!! \[many/g).length, stderr.includes("[rare")]).toEqual([20, true]);
  expect(stderr).toMatch(/started\n.*frontend \(\d.*2980 more of this kind are not shown/s);
  expect((await cliJson(dir, ["debug", "--offline"])).diagnostics).toHaveLength(3001);

  // Both streams share a pipe, which fills up before anything reads it.
  if (process.platform === "win32") return;
  const script = '"$@" debug --offline --verbose 2>&1 | { sleep 1; cat; }';
  const { stdout } = await execa("sh", ["-c", script, "sh", process.execPath, cliPath], {
    cwd: dir,
    env: testEnv,
  });
  const [before, after] = stdout.split(/^Built in /m);
  expect([before.match(/\[many/g).length, after.includes("[many")]).toEqual([3000, false]);
});

test("a log shows both ends of a long diagnostic, and no part of a secret where it cuts a line", () => {
  knownSecrets.addDefines({ KEY: "hush_cut_in_two" });
  const message = Array.from({ length: 50_000 }, (_, index) => `line ${index}`).join("\n");
  const location = { file: "a.dart", frame: `${"x".repeat(1990)}hush_cut_in_two${"x".repeat(1e6)}` };
  const diagnostic = { code: "long", severity: "error", message, location } as const;
  const lines = formatDiagnostics([diagnostic], colorsFor(process.stderr)).map(stripVTControlCharacters);
  expect([lines.length, lines[0], lines[100], lines[200], lines[201].slice(1990)]).toEqual([
    202,
    "a.dart: error: line 0 [long]",
    "  ... 49800 more lines, which --verbose shows ...",
    "  line 49999",
    "xx***xxxxxxx...",
  ]);
});

test.each([
  ["a CI log", process.stderr, lineReporter({}).onEvent],
  ["Xcode's log", process.stdout, (event) => showInXcode(event, false)],
])("%s names a step when it starts and when it ends, and a cache hit only once", (_, stream, onEvent) => {
  const lines = linesOf(stream, () => {
    onEvent({ type: "step-start", id: 0, name: "quick", target: "t", cached: true });
    onEvent({ type: "step-end", id: 0, failed: false, step: { name: "quick", target: "t", from: "local" } });
    onEvent({ type: "step-start", id: 1, name: "slow", target: "t", cached: false });
    onEvent({ type: "step-end", id: 1, failed: false, step: { name: "slow", target: "t", ms: 61_000 } });
  });
  expect(lines).toEqual(["t quick (cached)", "t slow started", "t slow (61.0 s)"]);
});

test("a log shows that a step is alive until it ends, although the main thread is blocked", () => {
  const path = join(tempDir(), "log");
  const fd = openSync(path, "a");
  const log = new StepLog({ fd, write: (text: string) => writeSync(fd, text) }, 0.01);
  const text = () => stripVTControlCharacters(readFileSync(path, "utf8"));
  const blockUntil = (pattern: RegExp) => {
    // The limit only catches a hang, since the test's own timeout cannot end a blocked thread.
    for (let turn = 0; turn < 12_000 && !pattern.test(text()); turn++)
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
    expect(text()).toMatch(pattern);
  };
  onTestFinished(async () => {
    await log.close();
    closeSync(fd);
  });

  log.onEvent({ type: "step-start", id: 0, name: "first", target: "t" });
  blockUntil(/^t first started\n(t first still running after \d+ s\n){2}/);
  log.onEvent({ type: "step-progress", id: 0, progress: { state: "queued" } });
  blockUntil(/t first still queued for a worker after \d+ s\n/);
  log.onEvent({ type: "step-end", id: 0, failed: true, step: { name: "first", target: "t" } });
  log.onEvent({ type: "step-start", id: 1, name: "second", target: "t" });
  blockUntil(/(second still running.*){3}/s);
  expect(text()).not.toMatch(/second still running.*first/s);
});

test("a build in which only some programs succeeded does not say that it was built", () => {
  const result = { ok: false, ms: 5, targets: [{ target: "t", artifact: "a", bytes: 1 }] };
  expect(linesOf(process.stdout, () => printSummary(result))).toEqual([
    "Only these outputs were written:",
    "  t  a  1 B",
    "Failed after 5 ms",
  ]);
});

describe("masking", () => {
  test("knows a value in the spellings that tools print", () => {
    const value = 'first "line"\nsecond/line';
    const secrets = new Secrets().addDefines({ KEY: value });
    const spellings = [value, "second/line", encodeURIComponent(value), btoa(`KEY=${value}`)];
    expect(spellings.map((text) => secrets.mask(`<${text}>`))).toEqual(spellings.map(() => "<***>"));
    expect(secrets.mask(JSON.stringify(value))).toBe('"***"');
  });

  test("leaves short values alone except after their name, and so it does folders and Flutter's own defines", () => {
    const folder = tempDir();
    const secrets = new Secrets()
      .addDefines({ PIN: "12", FLUTTER_APP_FLAVOR: "staging" })
      .addVariables({ NDK: folder });
    expect(secrets.mask(`12 PIN=12 staging ${folder}`)).toBe(`12 PIN=*** staging ${folder}`);
  });

  test("leaves a command's paths and options whole if a value is a plain word, or short", () => {
    const defines = ["-DSERVICE=server", "-DOS=android", "-DARCH=linux-x64", "-Dsize=3", "-DKEY=s3cr3t-Key"];
    const whole = [
      "/sdk/frontend_server.snapshot",
      "--out=/linux-x64/a",
      "file:///server.dart",
      "--max_size=32",
      "android",
    ];
    const masked = maskCommand([...defines, ...whole, "-pserver", "--password=server", "/a/s3cr3t-Key"]);
    expect(masked.slice(defines.length)).toEqual([...whole, "-p***", "--password=***", "/a/***"]);
    expect(masked.slice(0, defines.length)).toEqual(defines.map((define) => define.replace(/=.*/, "=***")));
    expect(maskCommand(masked)).toEqual(masked);
  });

  test("finds the defines of a command", () => {
    expect(
      maskCommand(["-DA=1", "--define", "B=2\n", "--dart-define=C=3", "-Ddart.vm.product=true"]),
    ).toEqual(["-DA=***", "--define", "B=***", "--dart-define=C=***", "-Ddart.vm.product=true"]);
  });
});

test.each([
  ["a long value", JSON.stringify({ K: "x".repeat(13e6) }), "define-invalid"],
  ["a value of escapes", JSON.stringify({ K: "\n".repeat(990_000) }), "define-invalid"],
  ["a long key", `${"K".repeat(1e6)}=1`, "define-invalid"],
  ["a long list", `{"K":[${"1,".repeat(200_000)}1]}`, "define-invalid"],
  ["deep nesting", `{"K":${"[".repeat(500_000)}${"]".repeat(500_000)}}`, "define-file-invalid"],
  ["many blank lines before a bad one", `${"\n".repeat(1e6)}?`, "define-file-invalid"],
])("a define file with %s gets a short refusal", (_, text, code) => {
  const read = () => {
    for (const [key, value] of Object.entries(readDefineFile(join(tempDir({ file: text }), "file"))))
      checkDefine(key, value);
  };
  expect(read).toThrow(expect.objectContaining({ code, message: expect.stringMatching(/^.{1,200}$/) }));
});
