import { execFileSync } from "node:child_process";
import {
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { built, cli, cliJson, cliPath, testEnv } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { configWith, digestsUnder, helloProject, sha256 } from "../support/programs.ts";
import { liveCli } from "../vm/live.ts";

const DEBUG = ["debug", "--offline"];

/** A project that emits the files in `EMIT`, and runs the code in `DURING` just before the output is replaced. */
const project = () =>
  helloProject(
    configWith(
      `hooks.package.tap("mine", (_, build) => {
        for (const [path, text] of Object.entries(JSON.parse(process.env.EMIT ?? "{}")))
          build.emit(path, text === "file" ? build.file(path) : text);
      });
      const run = (code) => void new Function("fs", code ?? "")(fs);
      hooks.combine.tap("mine", () => run(process.env.BEFORE_STAGING));
      hooks.verify.tap({ name: "mine", stage: 1000 }, () => run(process.env.DURING));`,
      'import fs from "node:fs";',
    ),
  );
const emitting = (files: Record<string, string>, env = {}) => ({
  env: { EMIT: JSON.stringify(files), ...env },
});
const everything = (dir: string) => [readdirSync(dir, { recursive: true }).sort(), digestsUnder(dir)];

const app = project();

/** A folder on another file system than the temporary one, if this machine has one. */
const hasSecondDisk = existsSync("/dev/shm") && statSync("/dev/shm").dev !== statSync(tmpdir()).dev;
function onSecondDisk() {
  const dir = mkdtempSync(join(hasSecondDisk ? "/dev/shm" : tmpdir(), "dart-build-test-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  return dir;
}

describe("something in the way is found before anything changes", () => {
  test.each([
    ["a file where a folder is needed", { notes: "mine" }, "notes"],
    ["a folder where a file is needed", { "notes/x.txt/keep": "mine" }, "notes/x.txt/keep"],
    ["a folder where an earlier output was", { "version.txt/keep": "mine" }, "version.txt/keep"],
  ])("%s", async (_, files, culprit) => {
    const out = tempDir();
    const build = (files) => cliJson(app, [...DEBUG, "-o", out], emitting(files));
    await build({ "old.txt": "old", "version.txt": "1", [join(out, "side.txt")]: "1" });
    rmSync(join(out, "linux-x64/version.txt"));
    writeTree(join(out, "linux-x64"), files);
    const before = everything(out);
    const { error } = await build({ "notes/x.txt": "x", "version.txt": "2", [join(out, "side.txt")]: "2" });
    expect(error).toMatchObject({ code: "output-conflict", message: expect.stringContaining(culprit) });
    expect(everything(out)).toEqual(before);
  });

  test("but an empty folder, and dart-build's own files and folders, give way", async () => {
    const out = tempDir();
    mkdirSync(join(out, "linux-x64/app.dill/empty"), { recursive: true });
    await built(app, [...DEBUG, "-o", out], emitting({ a: "file a", "b/c/d": "d", "gone/e": "e" }));
    await built(app, [...DEBUG, "-o", out], emitting({ "a/x": "x", b: "file b" }));
    expect(readdirSync(join(out, "linux-x64"), { recursive: true }).sort()).toEqual([
      "a",
      "a/x",
      "app.dill",
      "b",
      "manifest.json",
    ]);
  });
});

describe.each([
  ["on one file system", () => tempDir()],
  ["across two", onSecondDisk],
])("replacing the output %s", (_, place) => {
  const preload = join(import.meta.dirname, "fault-at-rename.mjs");

  async function prepare() {
    const [out, real] = [tempDir(), place()];
    mkdirSync(join(real, "target"));
    symlinkSync(join(real, "target"), join(out, "linux-x64"));
    const version = (files: Record<string, string>, word: string) =>
      emitting({ ...files, "version.txt": word, [join(real, "side.txt")]: word });
    const [old, next] = [version({ "a/b": "old" }, "1"), version({ a: "new", "c/d": "new" }, "2")];
    const args = [...DEBUG, "-o", out];
    const withFault = (FAULT: string, at: number) =>
      execa(process.execPath, ["--import", preload, cliPath, ...args], {
        cwd: app,
        env: { ...testEnv, ...next.env, FAULT, FAULT_AT: `${at}`, FAULT_UNDER: real },
        reject: false,
      });
    async function restore() {
      // A killed build's lock would be waited for, and a folder that is up to date is not looked into.
      for (const name of [".dart-build.lock", "linux-x64/version.txt"])
        rmSync(join(out, name), { recursive: true, force: true });
      await built(app, args, old);
    }
    await restore();
    return { real, withFault, restore };
  }

  test("is undone after a fault at any point", async () => {
    const { real, withFault } = await prepare();
    const before = everything(real);
    let at = 0;
    for (let run = await withFault("ENOSPC", at); run.exitCode !== 0; run = await withFault("ENOSPC", ++at)) {
      expect(run.stderr).toContain("The disk is full");
      expect(everything(real), `fault ${at}`).toEqual(before);
    }
    expect(at).toBeGreaterThan(5);
    expect(Object.keys(digestsUnder(real))).toEqual([
      "side.txt",
      ...["a", "app.dill", "c/d", "manifest.json", "version.txt"].map((name) => `target/${name}`),
    ]);
  });

  test("never leaves a manifest that is wrong, and the next build clears up after a kill", async () => {
    const { real, withFault, restore } = await prepare();
    const whole = digestsUnder(join(real, "target"));
    let at = 0;
    for (; (await withFault("SIGKILL", at)).signal; at++) {
      const manifest = join(real, "target/manifest.json");
      for (const file of existsSync(manifest) ? JSON.parse(readFileSync(manifest, "utf8")).files : [])
        expect(sha256(readFileSync(join(real, "target", file.path))), `kill ${at}`).toBe(file.sha256);
      await restore();
      expect(digestsUnder(join(real, "target")), `kill ${at}`).toEqual(whole);
    }
    expect(at).toBeGreaterThan(5);
  });
});

test.each([
  ["an input is deleted", { BEFORE_STAGING: 'fs.rmSync("data.txt")' }, "input-changed"],
  ["an input is edited", { BEFORE_STAGING: 'fs.writeFileSync("data.txt", "y")' }, "input-changed"],
  ["the output folder is deleted", { DURING: 'fs.rmSync("build", { recursive: true })' }, "file-missing"],
])("it is no bug if %s during the build", async (_, env, code) => {
  writeTree(app, { "data.txt": "x" });
  expect((await cliJson(app, DEBUG, emitting({ "data.txt": "file" }, env))).error.code).toBe(code);
  expect(existsSync(join(app, "build/debug/linux-x64"))).toBe(false);
});

describe("--split-debug-info", () => {
  const dir = helloProject();
  const release = (...flags: string[]) => ["release", "--offline", "--split-debug-info", "symbols", ...flags];

  test("keeps no name map from another build", async () => {
    await built(dir, release("--obfuscate"));
    expect(readdirSync(join(dir, "symbols"))).toEqual([
      "app.linux-x64.obfuscation.json",
      "app.linux-x64.symbols",
    ]);
    await built(dir, release());
    expect(readdirSync(join(dir, "symbols"))).toEqual(["app.linux-x64.symbols", "by-build-id"]);
  });

  test("replaces no file of another kind", async () => {
    writeTree(dir, { "symbols/app.linux-x64.obfuscation.json": "my notes" });
    await built(dir, release());
    const before = digestsUnder(dir);
    expect((await cliJson(dir, release("--obfuscate"))).error.code).toBe("output-conflict");
    expect(digestsUnder(dir)).toEqual(before);
  });

  test("an earlier output that is now an input is kept, and is still dart-build's", async () => {
    const { artifact } = await built(dir, release("--until", "snapshot"));
    await built(dir, ["release", "--from-snapshot", artifact]);
    expect(existsSync(artifact)).toBe(true);
    await built(dir, release());
    expect(readdirSync(join(dir, "build/release/linux-x64"))).toEqual(["app", "manifest.json"]);
  });
});

test("a watch keeps the name map of the last release, but not that of each save", async () => {
  const app = helloProject();
  const args = ["release", "--offline", "--obfuscate", "--format", "aot"];
  await built(app, args);
  const watch = liveCli(app, [...args, "--watch"]);
  for (const word of ["one", "two"]) {
    await watch.next(/Built in/);
    writeTree(app, { "bin/app.dart": `class ${word} {}\nvoid main() => print(${word}());` });
  }
  await watch.next(/Built in/);
  expect(readdirSync(join(app, "build/symbols/by-build-id"))).toHaveLength(1);
});

test("run --release neither replaces a release's name map nor keeps its own", async () => {
  const app = helloProject();
  writeTree(app, { "dart-build.config.yaml": "obfuscate: true" });
  for (const word of ["one", "two"]) {
    writeTree(app, { "bin/app.dart": `class ${word} {}\nvoid main() => print(${word}());` });
    expect((await cli(app, ["run", "--release", "--offline"])).exitCode).toBe(0);
  }
  expect(readdirSync(join(app, "build/symbols"))).toEqual(["dart-build-run"]);
  expect(readdirSync(join(app, "build/symbols/dart-build-run"))).not.toContain("by-build-id");
});

test("a config's import through a link is an input under the link's own path", async () => {
  const app = helloProject();
  writeTree(app, {
    "env/dev.ts": "export default { API: 'dev' };",
    "dart-build.config.ts": "import defines from './env.ts';\nexport default { defines };",
  });
  symlinkSync("env/dev.ts", join(app, "env.ts"));
  for (const depfile of ["bundled.d", "cached.d"]) {
    await built(app, ["debug", "--offline", "--depfile", depfile]);
    expect(readFileSync(join(app, depfile), "utf8")).toMatch(/env\.ts\s/);
  }
});

test("with --obfuscate alone, the name map stays out of the output, and is kept by build id", async () => {
  const dir = helloProject();
  const release = async (name: string) => {
    writeTree(dir, { "bin/app.dart": `class ${name} {} void main() => print(${name}());` });
    const { targets } = await built(dir, ["release", "--offline", "--format", "aot", "--obfuscate"]);
    expect(readdirSync(targets[0].directory)).toEqual(["app.aot", "manifest.json"]);
    return JSON.parse(readFileSync(join(targets[0].directory, "manifest.json"), "utf8")).buildId;
  };
  const id = await release("First");
  await release("Second");
  const mapIn = (folder: string) =>
    readFileSync(join(dir, "build/symbols", folder, "app.linux-x64.obfuscation.json"), "utf8");
  expect(mapIn(".")).toContain('"Second"');
  expect(mapIn(`by-build-id/${id}`)).toContain('"First"');
});

describe.each(["--depfile", "--trace"])("%s", (flag) => {
  const dir = helloProject({
    "empty.env": "",
    "notes.json": "{}",
    Makefile: "/all: x\n\ttrue\n",
    "lib/a.dart": "",
  });
  symlinkSync("bin/app.dart", join(dir, "link"));
  execFileSync("mkfifo", [join(dir, "pipe")]);
  beforeAll(() => built(dir, DEBUG));

  test.each([
    "bin/app.dart",
    "lib/a.dart",
    "link",
    "pubspec.yaml",
    "empty.env",
    "notes.json",
    "Makefile",
    "bin",
    "pipe",
  ])("does not replace %s", async (name) => {
    const before = digestsUnder(dir);
    const { error, exitCode } = await cliJson(dir, [...DEBUG, "--define-from-file", "empty.env", flag, name]);
    expect([exitCode, error.code]).toEqual([2, "output-conflict"]);
    expect(digestsUnder(dir)).toEqual(before);
  });

  test("replaces an empty file, and then its own, through a link", async () => {
    const file = join(tempDir({ made: "" }), "made");
    symlinkSync(file, `${file}-link`);
    await built(dir, [...DEBUG, flag, file]);
    const first = readFileSync(file, "utf8");
    await built(dir, [...DEBUG, "-o", "elsewhere", flag, `${file}-link`]);
    expect(first).not.toBe("");
    expect(readFileSync(file, "utf8")).not.toBe(first);
    expect(lstatSync(`${file}-link`).isSymbolicLink()).toBe(true);
  });
});

describe("a size report or page", () => {
  const dir = helloProject({ "index.html": "<!doctype html>", "package.json": "{}" });

  test("replaces an earlier one", async () => {
    for (const _ of [1, 2]) await built(dir, ["size", "--offline", "--save", "s.json", "--html", "s.html"]);
  });

  test.each([
    [["size", "--save", "package.json"], {}],
    [["size", "--html", "index.html"], {}],
    [["size", "s.json", "--html", "bin/app.dart"], {}],
    [["release"], { save: "pubspec.yaml" }],
    [["release"], { html: "s.json" }],
  ])("replaces nothing else: %j %j", async (args, options) => {
    writeTree(dir, { "dart-build.config.json": JSON.stringify({ plugins: [["size", options]] }) });
    const before = digestsUnder(dir);
    expect((await cliJson(dir, args)).error.code).toBe("output-conflict");
    expect(digestsUnder(dir)).toEqual(before);
  });
});

test.each(["--output-dill", "--depfile"])("frontend-server %s replaces no source", async (flag) => {
  const before = digestsUnder(app);
  const { stdout, stderr } = await cli(app, ["frontend-server", flag, "pubspec.yaml", "bin/app.dart"]);
  expect(stdout + stderr).toContain("output-conflict");
  expect(digestsUnder(app)).toEqual(before);
});
