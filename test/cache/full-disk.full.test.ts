import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { built, cliPath, runBuilt, testEnv } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { has } from "../support/needs.ts";
import { helloProject, printed, printing } from "../support/programs.ts";

const RELEASE = ["release", "--offline"];

/** Builds with `dir` on a real file system of `size`, and then leaves in `dir` what that held. */
async function onSmallDisk(dir: string, size: string, cwd: string, env = {}) {
  const script = `dir=$1 size=$2 copy=$3; shift 3
    cp -a "$dir/." "$copy" && mount -t tmpfs -o size="$size" tmpfs "$dir" && cp -a "$copy/." "$dir" || exit 99
    "$@"; status=$?
    find "$copy" -mindepth 1 -delete; cp -a "$dir/." "$copy"; umount "$dir"
    find "$dir" -mindepth 1 -delete; cp -a "$copy/." "$dir"; exit $status`;
  const command = [
    "sh",
    "-c",
    script,
    "sh",
    dir,
    size,
    tempDir(),
    process.execPath,
    cliPath,
    ...RELEASE,
    "--json",
  ];
  const options = { cwd, env: { ...testEnv, ...env }, reject: false };
  const { stdout, stderr, exitCode } = await execa(
    "unshare",
    ["--map-root-user", "--mount", ...command],
    options,
  );
  expect(stdout, stderr).not.toBe("");
  return { ...JSON.parse(stdout), exitCode };
}

describe.runIf(has("unshare"))("a full disk", () => {
  test("under the cache costs one warning", async () => {
    const [dir, env] = [helloProject(), { DART_BUILD_CACHE_DIR: tempDir() }];
    const report = await onSmallDisk(env.DART_BUILD_CACHE_DIR, "1m", dir, env);
    expect(report.diagnostics).toMatchObject([
      { code: "cache-write-failed", message: expect.stringContaining("ENOSPC") },
    ]);
    expect((await runBuilt(report)).stdout).toBe("hello");
    expect(await printed(dir, RELEASE, { env })).toBe("hello");
  });

  test("under the output leaves the previous one", async () => {
    const dir = helloProject();
    const previous = await built(dir, RELEASE);
    writeTree(dir, { "bin/app.dart": printing("'new'") });
    const report = await onSmallDisk(join(dir, "build"), "10m", dir);
    expect(report).toMatchObject({ exitCode: 1, diagnostics: [{ code: "file-system-error" }] });
    expect((await runBuilt(previous)).stdout).toBe("hello");
    expect(await printed(dir, RELEASE)).toBe("new");
  });

  // The first size stops the front end, the second the linking, and the third the analysis.
  test.each(["8k", "4m", "9m"])("of %s under the compilers stores nothing cut short", async (size) => {
    const [dir, scratch] = [
      helloProject({ "bin/app.dart": printing(`'${size}${".".repeat(9000)}'.length`) }),
      tempDir(),
    ];
    const report = await onSmallDisk(scratch, size, dir, { TMPDIR: scratch });
    expect(report.exitCode).toBe(1);
    expect(report.diagnostics.at(-1).message).toMatch(/no space left/i);
    expect(await printed(dir, RELEASE)).toBe("9002");
  });
});
