import { chmodSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { execa } from "execa";
import { expect } from "vitest";
import { root } from "../../scripts/constants.ts";
import { cliPath, testEnv } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";

/**
 * Does what a page's code blocks say, in `cwd` and in order: saves those that start with a file's name, runs the `sh`
 * ones, and compares the output of the `console` ones. Gives the number of blocks that it ran.
 */
export async function follow(page: string, cwd: string, env = {}) {
  const bin = tempDir({ "dart-build": '#!/bin/sh\nexec "$TEST_NODE" "$TEST_CLI" "$@"\n' });
  chmodSync(join(bin, "dart-build"), 0o755);
  const PATH = bin + delimiter + process.env.PATH;
  const shell = execa({
    cwd,
    env: { ...testEnv, PATH, TEST_NODE: process.execPath, TEST_CLI: cliPath, ...env },
  });
  let ran = 0;
  for (const [, language, code] of readFileSync(join(root, page), "utf8").matchAll(
    /^```(\w+)\n(.*?)\n```/gms,
  )) {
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
