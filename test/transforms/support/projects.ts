import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { built, type CliOptions, dartProject, runBuilt } from "../../support/cli.ts";
import { type Tree, writeTree } from "../../support/files.ts";

/** A copy of a folder of `fixtures`, as the package `app`. */
export function fixture(name: string, files: Tree = {}) {
  const dir = dartProject({});
  cpSync(join(import.meta.dirname, "../fixtures", name), dir, { recursive: true });
  return writeTree(dir, files);
}

export function configure(dir: string, plugins: unknown[]) {
  return writeTree(dir, { "dart-build.config.json": JSON.stringify({ plugins }) });
}

/** Builds and runs the project. Adds the `lines` that it printed to the build's report. */
export async function outputOf(dir: string, mode: "debug" | "release", options?: CliOptions) {
  const report = await built(dir, [mode], options);
  const { stdout, stderr, exitCode } = await runBuilt(report);
  expect({ exitCode, stderr }).toEqual({ exitCode: 0, stderr: "" });
  return { ...report, lines: String(stdout).split("\n") };
}

/** The VM and the AOT compiler each ignore faults that break the other, so a transform must pass both. */
export async function outputOfBoth(dir: string, options?: CliOptions) {
  const jit = await outputOf(dir, "debug", options);
  const aot = await outputOf(dir, "release", options);
  expect(aot.lines).toEqual(jit.lines);
  return jit;
}

/** The lines of a program that prints `name: result`, by name. */
export function byName(lines: string[]): Record<string, string> {
  return Object.fromEntries(lines.map((line) => line.split(/: ?(.*)/s)));
}
