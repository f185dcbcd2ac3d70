import { existsSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { NATIVE } from "../flutter/app.ts";
import { cliPath, testEnv } from "../support/cli.ts";
import { has } from "../support/needs.ts";
import { configWith, helloProject } from "../support/programs.ts";
import { flutterApp } from "../targets/support.ts";

/** Python's pty module gives the CLI a real terminal. */
async function onTerminal(cwd: string, args: string[], typed?: string) {
  const script = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
  const sized = ["sh", "-c", 'stty cols 100 rows 40 && exec "$@"', "sh"];
  const { stdout, exitCode } = await execa(
    "python3",
    ["-c", script, ...sized, process.execPath, cliPath, ...args],
    {
      cwd,
      env: { ...testEnv, CI: undefined, TERM: "xterm-256color" },
      ...(typed ? { input: typed } : { stdin: "ignore" }),
      reject: false,
    },
  );
  return { exitCode, raw: stdout, text: stripVTControlCharacters(stdout) };
}

describe.runIf(has("python3"))("on a terminal", () => {
  test("steps have a running clock, then their time", async () => {
    const { exitCode, raw, text } = await onTerminal(helloProject(), ["release", "--offline"]);
    expect(exitCode).toBe(0);
    expect(text).toContain("linux-x64 gen_snapshot (0 s)");
    expect(text).toMatch(/✔ linux-x64 gen_snapshot \([\d.]+ m?s\).*Built in/s);
    expect(raw.lastIndexOf("\u001b[?25h")).toBeGreaterThan(raw.lastIndexOf("\u001b[?25l"));
  });

  test.each([
    ["y\n", true],
    ["\n", false],
  ])("init asks before it wires an app in, and takes %j", async (answer, isWired) => {
    const app = flutterApp(NATIVE);
    expect((await onTerminal(app, ["init"], answer)).text).toContain("Apply them? [y/N]");
    expect(existsSync(join(app, "android/dart-build.gradle"))).toBe(isWired);
  });

  test("a step that never settles is marked, and named", async () => {
    const body = `hooks.run.tapPromise("x", (build) => build.step({ name: "wait", run: () => new Promise(() => {}) }));`;
    const { exitCode, text } = await onTerminal(helloProject(configWith(body)), ["debug", "--offline"]);
    expect(exitCode).toBe(1);
    expect(text).toMatch(/✖ linux-x64 wait.*Plugin "mine" never finished in run/s);
  });
});
