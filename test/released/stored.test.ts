import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { FileDigests } from "../../src/cache/file-digests.ts";
import { LocalStore } from "../../src/cache/local-store.ts";
import { ProjectState } from "../../src/cache/project-state.ts";
import { PortablePaths } from "../../src/cache/steps/portable.ts";
import { StepCache } from "../../src/cache/steps/step-cache.ts";
import { loadSnapshotFile } from "../../src/snapshot/index.ts";
import { built, cliJson } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { host } from "../support/systems.ts";
import { copyOf, fixture } from "./fixture.ts";

const readJson = (path: string) => JSON.parse(readFileSync(path, "utf8"));

const SCRIPT = "#!/bin/sh\necho hello\n";
const NOTE = "A note.\n";

// The stored manifests are those of the target linux-x64.
describe.runIf(host === "linux-x64")("a released output folder", () => {
  function releasedBuild() {
    const project = copyOf("project");
    const out = writeTree(join(project, "build/debug/linux-x64"), {
      "manifest.json": readFileSync(fixture("manifest.json")),
      greet: SCRIPT,
      "notes/released.txt": NOTE,
    });
    symlinkSync("greet", join(out, "hello"));
    return { project, out };
  }

  test("is known as dart-build's own, and loses only the files that its manifest lists", async () => {
    const { project, out } = releasedBuild();
    writeTree(out, { "mine.txt": "Keep me." });
    await built(project, ["debug", "--offline", "--no-cache"], { env: { NOTES: "today.txt" } });
    expect(readdirSync(out).sort()).toEqual(["greet", "hello", "manifest.json", "mine.txt", "today.txt"]);
  });

  test("has no field in its manifest that the same build lacks today", async () => {
    const { project, out } = releasedBuild();
    await built(project, ["debug", "--offline"]);
    expect(readJson(join(out, "manifest.json"))).toMatchObject({
      ...readJson(fixture("manifest.json")),
      tools: { "dart-build": expect.any(String), dart: expect.any(String) },
    });
  });

  describe("that two programs share", () => {
    const SIDE = "manifest.app-bin-app.json";

    function sharedBuild() {
      const { project, out } = releasedBuild();
      rmSync(join(out, "notes"), { recursive: true });
      writeTree(copyOf("two-programs", out), { "app.txt": NOTE, "other.txt": NOTE });
      writeTree(project, { "bin/other.dart": "void main() {}" });
      return { project, out };
    }

    test("loses only the old files of the program that is built again", async () => {
      const { project, out } = sharedBuild();
      await built(project, ["debug", "--offline", "--no-cache", "bin/app.dart"], {
        env: { NOTES: "today.txt" },
      });
      const side = "manifest.app-bin-other.json";
      expect(readdirSync(out).sort()).toEqual([
        "greet",
        "hello",
        side,
        "manifest.json",
        "other.txt",
        "today.txt",
      ]);
      expect(readJson(join(out, side))).toMatchObject(readJson(fixture("two-programs/manifest.json")));
    });

    test("keeps the program of the side manifest when the other is built", async () => {
      const { project, out } = sharedBuild();
      await built(project, ["debug", "--offline", "--no-cache", "bin/other.dart"], {
        env: { NOTES: "today.txt" },
      });
      expect(readdirSync(out).sort()).toEqual([
        "app.txt",
        "greet",
        "hello",
        SIDE,
        "manifest.json",
        "today.txt",
      ]);
      expect(readJson(join(out, SIDE))).toMatchObject(readJson(fixture(`two-programs/${SIDE}`)));
    });

    test("is cleaned of both", async () => {
      const { project, out } = sharedBuild();
      writeTree(out, { "mine.txt": "Keep me." });
      await cliJson(project, ["clean"]);
      expect(readdirSync(out)).toEqual(["mine.txt"]);
    });
  });
});

describe("a released size report", () => {
  const program = gunzipSync(readFileSync(fixture("program-size.json.gz")));
  const dir = tempDir({
    "program.json": program,
    "library.json": readFileSync(fixture("library-size.json")),
  });

  test.each(["program.json", "library.json"])("%s opens whole", async (name) => {
    expect(await cliJson(dir, ["size", name])).toMatchObject({ ...readJson(join(dir, name)), exitCode: 0 });
  });

  test("shows no change against today's measure of the same file", async () => {
    const { diff } = await cliJson(dir, ["size", fixture("compressed.so"), "--diff", "library.json"]);
    expect(diff).toMatchObject([{ bytes: { before: 6952, after: 6952 }, sections: [], symbols: [] }]);
  });
});

describe.each([
  ["compressed.so", { kind: "fast", version: 1, deflatedSize: 520 }],
  ["small.so", { kind: "small", version: 2 }],
])("the released library %s", (name, compression) => {
  test("inflates to the data of its source", async () => {
    const { snapshots } = await loadSnapshotFile(fixture(name));
    expect(snapshots).toMatchObject([
      {
        cpu: "x64",
        buildId: "8525192cce14807d",
        header: { hash: "0123456789abcdef".repeat(2) },
        compression: { ...compression, inflatedSize: 131584 },
      },
    ]);
    const data = snapshots[0].blobs.find(({ symbol }) => symbol === "_kDartIsolateSnapshotData");
    const [, line] = /#define LINE "(.*)\\n"/.exec(readFileSync(fixture("library.c"), "utf8"));
    expect(Buffer.from(data.bytes.subarray(256)).toString()).toBe(`${line}\n`.repeat(1024));
  });

  test("is described by inspect", async () => {
    const { snapshots } = await cliJson(tempDir(), ["inspect", fixture(name)]);
    expect(snapshots).toMatchObject([{ buildId: "8525192cce14807d", compression }]);
  });

  test("is not compressed twice", async () => {
    const original = readFileSync(fixture(name));
    const dir = tempDir({ "app.so": original });
    expect(await cliJson(dir, ["compress", "app.so", "-o", "again.so"])).toMatchObject({
      exitCode: 0,
      status: "already-compressed",
    });
    expect(readFileSync(join(dir, "again.so")).equals(original)).toBe(true);
  });
});

describe("a released cache", () => {
  const KEY = "6a05cf0b3a1ec3053eecfb17a758132e093bcfb1884a8a2d7580fbbf4edad1ed";

  test("gives back a step's value, files and effects under its key", async () => {
    const state = new ProjectState(undefined, fixture("project"));
    const store = new LocalStore(copyOf("cache"), (warning) => expect.fail(warning.message));
    const run = await new StepCache(store, state, Promise.resolve(undefined)).restore(KEY, tempDir(), {
      digests: new FileDigests(state),
      portable: new PortablePaths([["project", fixture("project")]]),
      toolArgs: async (_, args) => args,
    });
    const { value, effects } = run.outcome;
    expect(value.lines).toBe(2);
    expect(effects).toMatchObject([
      { type: "report", diagnostic: { code: "greeted", severity: "warning", message: "Hello." } },
      { type: "describe", key: "greeting", value: { language: "en" } },
      { type: "emit", path: "notes/released.txt" },
    ]);
    expect([value.script, effects[2].file].map(({ path }) => readFileSync(path, "utf8"))).toEqual([
      SCRIPT,
      NOTE,
    ]);
  });

  test("is a miss for a build, since keys hold dart-build's code, and can be cleaned", async () => {
    const [project, cache] = [copyOf("project"), copyOf("cache")];
    const entry = join(cache, "dart-build-v1/entries/6a", KEY);
    const report = await built(project, ["debug", "--offline", "--cache-dir", cache]);
    expect(report.ran).toContain("greet");
    expect(report.diagnostics.map(({ code }) => code)).toEqual(["greeted"]);
    expect(existsSync(entry)).toBe(true);
    await cliJson(project, ["cache", "clean", "--cache-dir", cache]);
    expect(existsSync(entry)).toBe(false);
  });
});
