import { chmodSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { execa } from "execa";
import { expect } from "vitest";
import { root } from "../../scripts/constants.ts";
import { cliPath, testEnv } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";

export const page = (path: string) => readFileSync(join(root, path), "utf8");

/**
 * Does what a page's code blocks say, in `cwd` and in order: saves those that start with a file's name, runs the `sh`
 * ones, and compares the output of the `console` ones. Gives the number of blocks that it ran.
 */
export async function follow(text: string, cwd: string, env: Record<string, string> = {}) {
  const bin = tempDir({ "dart-build": '#!/bin/sh\nexec "$TEST_NODE" "$TEST_CLI" "$@"\n' });
  chmodSync(join(bin, "dart-build"), 0o755);
  const PATH = bin + delimiter + (env.PATH ?? process.env.PATH);
  const shell = execa({
    cwd,
    env: { ...testEnv, ...env, PATH, TEST_NODE: process.execPath, TEST_CLI: cliPath },
  });
  let ran = 0;
  for (const [, language, code] of text.matchAll(/^```(\w+)\n(.*?)\n```/gms)) {
    const [, file] = /^(?:\/\/|#) (\S+\.\w+)\n/.exec(code) ?? [];
    if (file) writeTree(cwd, { [file]: code });
    if (language !== "sh" && language !== "console") continue;
    const [, command = code, output] = /^\$ (.*?)\n(.*)/s.exec(code) ?? [];
    const { stdout } = await shell("bash", ["-e", "-c", command]);
    if (output) expect(stdout).toBe(output);
    ran++;
  }
  return ran;
}
