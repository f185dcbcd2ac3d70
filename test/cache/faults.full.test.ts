import { existsSync, readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, describe, expect, test } from "vitest";
import { createScratch } from "../../src/system/files/scratch.ts";
import { built, cli, cliJson, cliPath, runBuilt, testEnv } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { has } from "../support/needs.ts";
import { childrenOf, toolOf } from "../support/processes.ts";
import {
  configWith,
  digestsUnder,
  filesUnder,
  helloProject,
  printed,
  printing,
} from "../support/programs.ts";

const DEBUG = ["debug", "--offline"];
const inCache = (dir = tempDir()) => ({ dir, env: { DART_BUILD_CACHE_DIR: dir } });

describe("kill -9", () => {
  const RELEASE = ["release", "--offline"];
  let expected: Record<string, string>;
  beforeAll(async () => {
    const dir = helloProject();
    await built(dir, RELEASE);
    expected = digestsUnder(join(dir, "build/release"));
  });

  test("in each tool in turn leaves a correct next build, and no scratch folder", async () => {
    const [dir, scratch] = [helloProject(), tempDir()];
    const options = { env: { ...inCache().env, TMPDIR: scratch } };
    for (const tool of ["frontend_server", "gen_kernel", "gen_snapshot"]) {
      const build = cli(dir, RELEASE, options);
      await toolOf(build.pid, tool);
      const children = childrenOf(build.pid);
      build.kill("SIGKILL");
      // An orphaned compiler may still be writing when the next build starts.
      expect((await build).signal).toBe("SIGKILL");
      expect(children).not.toEqual([]);
    }
    await built(dir, RELEASE, options);
    expect(digestsUnder(join(dir, "build/release"))).toEqual(expected);
    expect(readdirSync(scratch).filter((name) => name.startsWith("dart-build-"))).toEqual([]);
  });

  test("before each rename into the cache or the output leaves a correct next build", async () => {
    const preload = join(import.meta.dirname, "kill-at-rename.mjs");
    const dir = helloProject();
    await built(dir, DEBUG);
    let killed = 0;
    for (; ; killed++) {
      const word = `edit ${killed}`;
      writeTree(dir, { "bin/app.dart": printing(`'${word}'`) });
      const env = { ...testEnv, KILL_AT_RENAME: `${killed}` };
      const { signal } = await execa(process.execPath, ["--import", preload, cliPath, ...DEBUG], {
        cwd: dir,
        env,
        reject: false,
      });
      expect(await printed(dir, DEBUG)).toBe(word);
      if (signal !== "SIGKILL") break;
    }
    expect(killed).toBeGreaterThan(4);
    expect(readdirSync(join(dir, "build/debug"))).toEqual(["linux-x64"]);
  });
});

describe("damage in the cache is a miss", () => {
  const flip = (file: string) => {
    const bytes = readFileSync(file);
    bytes[bytes.length >> 1] ^= 1;
    writeFileSync(file, bytes);
  };
  const dir = helloProject();
  const cache = inCache();

  test.each([
    ["a flipped bit in each file", "blobs", flip],
    ["files cut short", "blobs", (file: string) => truncateSync(file, 10)],
    ["a flipped bit in each entry", "entries", flip],
    ["empty entries", "entries", (file: string) => truncateSync(file)],
    ["everything", "", flip],
  ])("%s", async (_, kind, damage) => {
    await built(dir, DEBUG, cache);
    for (const file of filesUnder(join(cache.dir, "dart-build-v1", kind))) damage(file);
    const report = await built(dir, DEBUG, cache);
    expect(report.ran).toContain("frontend");
    expect((await runBuilt(report)).stdout).toBe("hello");
    expect((await built(dir, DEBUG, cache)).ran).toEqual([]);
  });
});

test("a cache that cannot be written costs one warning", async () => {
  const dir = helloProject();
  const report = await built(dir, DEBUG, inCache(join(dir, "pubspec.yaml")));
  expect(report.diagnostics).toMatchObject([{ code: "cache-write-failed", severity: "warning" }]);
  expect((await runBuilt(report)).stdout).toBe("hello");
});

describe("four builds at once", () => {
  const words = ["one", "two", "three", "four"];
  const source = { "bin/app.dart": printing("const String.fromEnvironment('WORD')") };

  test("in one project leave one build's whole output", async () => {
    const stamp = configWith(
      `hooks.package.tap("mine", (_, build) => build.emit("word", build.defines.WORD));`,
    );
    const [dir, cache] = [helloProject({ ...source, ...stamp }), inCache()];
    const [report] = await Promise.all(words.map((word) => built(dir, [...DEBUG, `-DWORD=${word}`], cache)));
    expect((await runBuilt(report)).stdout).toBe(
      readFileSync(join(report.targets[0].directory, "word"), "utf8"),
    );
    for (const word of words) {
      const again = await built(dir, [...DEBUG, `-DWORD=${word}`], cache);
      expect([again.ran, (await runBuilt(again)).stdout]).toEqual([[], word]);
    }
  });

  test("in one cache, which is too small to keep anything, are each right", async () => {
    const env = { ...inCache().env, DART_BUILD_CACHE_MAX_SIZE: "1 kB" };
    const twice = async (word: string) => {
      const dir = helloProject(source);
      await built(dir, DEBUG, { env });
      return printed(dir, [...DEBUG, `-DWORD=${word}`], { env });
    };
    expect(await Promise.all(words.map(twice))).toEqual(words);
  });
});

describe("the size limit", () => {
  // Each value of NAME is an entry of a megabyte.
  const filler = configWith(
    `hooks.run.tapPromise("mine", (build) => build.step({
    name: "fill", inputs: { name: process.env.NAME },
    run(step) { writeFileSync(step.path("a"), Buffer.alloc(1e6, process.env.NAME)); return step.output("a"); },
  }));`,
    'import { writeFileSync } from "node:fs";',
  );
  const dir = helloProject(filler);
  const cache = inCache(tempDir({ "someone-elses.txt": "" }));
  const limited = { ...cache.env, DART_BUILD_CACHE_MAX_SIZE: "2.5 MB" };
  const ran = async (NAME: string) =>
    (await built(dir, DEBUG, { env: { ...limited, NAME } })).ran.includes("fill");

  test("evicts what was used least recently", async () => {
    const history = [];
    for (const name of ["a", "b", "a", "c", "a", "b"]) history.push(await ran(name));
    expect(history).toEqual([true, true, false, true, false, true]);
  });

  test("stats, prune and clean", async () => {
    const command = (...args: string[]) => cliJson(dir, ["cache", ...args], { env: limited });
    const stats = await command("stats");
    expect(stats).toMatchObject({ directory: cache.dir, maxBytes: 2.5e6 });
    expect(Math.floor(stats.bytes / 1e6)).toBe(2);

    const { removed, kept } = await command("prune", "--max-size", "1.5 MB");
    expect([Math.floor(kept.bytes / 1e6), removed.bytes + kept.bytes]).toEqual([1, stats.bytes]);
    expect((await command("clean")).removed).toEqual(kept);
    expect(readdirSync(cache.dir)).toEqual(["someone-elses.txt"]);
  });
});

test.runIf(has("unshare"))(
  "a build in another container leaves this one's scratch folder alone",
  async () => {
    const env = { ...testEnv, TMPDIR: tempDir() };
    const scratch = createScratch(env.TMPDIR, "dart-build-");
    const inContainer = ["--map-root-user", "--pid", "--fork", "--mount-proc", process.execPath, cliPath];
    await execa("unshare", [...inContainer, ...DEBUG], { cwd: helloProject(), env });
    expect(existsSync(scratch)).toBe(true);
  },
);
