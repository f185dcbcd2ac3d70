import { cpSync, readFileSync, renameSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { built, cliJson, pubspec, testEnv } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { flutterSdk } from "../support/flutter-sdk.ts";
import { olderSdk, sdk } from "../support/sdks.ts";

const BUILD = ["debug", "--offline", "--until", "kernel"];
const OVERRIDE = "dependency_overrides:\n  words: {path: ../two}\n";
const words = (version: string) => pubspec("words", `version: ${version}\n`);
const pubGet = (cwd: string) => execa(sdk.dart, ["pub", "get", "--offline"], { cwd, env: testEnv });

function checkout(files = {}) {
  const top = tempDir({
    "one/pubspec.yaml": words("1.0.0"),
    "two/pubspec.yaml": words("2.0.0"),
    "app/pubspec.yaml": pubspec("app", "dependencies:\n  words: {path: ../one}\n"),
    "app/bin/app.dart": "void main() {}",
    ...files,
  });
  return join(top, "app");
}

const configPath = (root: string) => join(root, ".dart_tool/package_config.json");
const configOf = (root: string) => JSON.parse(readFileSync(configPath(root), "utf8"));
const rootOf = (root: string, name = "words") =>
  configOf(root).packages.find((each) => each.name === name).rootUri;

describe("after someone else ran pub", () => {
  test("it is not run again, and only asked offline once a file has appeared beside the pubspec", async () => {
    const [app, other] = [checkout(), checkout()];
    await Promise.all([pubGet(app), pubGet(other)]);
    // Pub can write its two files within one tick of the clock, which would leave their order in doubt.
    await setTimeout(50);
    await execa("touch", [app, other].map(configPath));
    const pubCalls = async (root: string) =>
      (await built(root, BUILD)).commands
        .filter(({ argv }) => argv.includes("pub"))
        .map(({ argv }) => argv.slice(-2));
    expect(await pubCalls(app)).toEqual([]);
    writeTree(other, { "README.md": "" });
    expect(await pubCalls(other)).toEqual([["--offline", "--enforce-lockfile"]]);
    expect(await pubCalls(other)).toEqual([]);
  });

  test.each([false, true])("an overrides file that went is noticed (built before: %s)", async (before) => {
    const app = checkout();
    if (before) await built(app, BUILD);
    writeTree(app, { "pubspec_overrides.yaml": OVERRIDE });
    await pubGet(app);
    rmSync(join(app, "pubspec_overrides.yaml"));
    await built(app, BUILD);
    expect(rootOf(app)).toBe("../../one");
  });

  test("an overrides file that went in the same tick of the clock is noticed", async () => {
    const app = checkout({ "app/pubspec_overrides.yaml": OVERRIDE });
    await pubGet(app);
    rmSync(join(app, "pubspec_overrides.yaml"));
    await execa("touch", ["-r", app, configPath(app)]);
    await built(app, BUILD);
    expect(rootOf(app)).toBe("../../one");
  });

  test("an old overrides file that was moved into place is noticed", async () => {
    const app = checkout({ "saved.yaml": OVERRIDE });
    utimesSync(join(app, "../saved.yaml"), 1000, 1000);
    await pubGet(app);
    renameSync(join(app, "../saved.yaml"), join(app, "pubspec_overrides.yaml"));
    await built(app, BUILD);
    expect(rootOf(app)).toBe("../../two");
  });

  test("a lock file that went is made again", async () => {
    const app = checkout();
    await pubGet(app);
    rmSync(join(app, "pubspec.lock"));
    expect((await built(app, BUILD)).ran).toContain("pub get");
  });

  test("another Dart SDK checks the pubspec's constraint again", async () => {
    const app = checkout({ "app/pubspec.yaml": "name: app\nenvironment: {sdk: ^3.12.0}\n" });
    await pubGet(app);
    const { error } = await cliJson(app, [...BUILD, "--dart-sdk", olderSdk.root]);
    expect(error).toMatchObject({
      code: "pub-get-failed",
      message: expect.stringContaining(olderSdk.version),
    });
  });
});

test("another member's overrides count, and so does a new member that a glob takes in", async () => {
  const member = (name: string, rest = "") =>
    `name: ${name}\nenvironment: {sdk: ^3.11.0}\nresolution: workspace\n${rest}`;
  const top = tempDir({
    "pubspec.yaml": "name: top\nenvironment: {sdk: ^3.11.0}\nworkspace: [members/*]\n",
    "members/app/pubspec.yaml": member("app", "dependencies:\n  words: {path: ../../one}\n"),
    "members/app/bin/app.dart": "void main() {}",
    "one/pubspec.yaml": words("1.0.0"),
    "two/pubspec.yaml": words("2.0.0"),
  });
  const app = join(top, "members/app");
  await built(app, BUILD);
  writeTree(top, { "members/other/pubspec.yaml": member("other") });
  await built(app, BUILD);
  expect(rootOf(top, "other")).toBe("../members/other");
  writeTree(top, { "members/other/pubspec_overrides.yaml": OVERRIDE.replace("../", "../../") });
  await built(app, BUILD);
  expect(rootOf(top)).toBe("../two");
});

test("another Flutter SDK, or an upgrade in place, is resolved for", async () => {
  const [first, second] = [flutterSdk(), flutterSdk()];
  const app = checkout({ "app/pubspec.yaml": pubspec("app", "dependencies:\n  flutter: {sdk: flutter}\n") });
  const buildWith = ({ root }) => built(app, [...BUILD, "--flutter-sdk", root]);
  await buildWith(first);
  await buildWith(second);
  expect(rootOf(app, "flutter")).toContain(second.root);
  expect((await buildWith(second)).ran).toEqual([]);

  const record = join(second.root, "bin/cache/flutter.version.json");
  writeFileSync(record, readFileSync(record, "utf8").replaceAll("3.44.0", "3.44.1"));
  await buildWith(second);
  expect(configOf(app).flutterVersion).toBe("3.44.1");
});

test("a build that changes the lock file says how, and --enforce-lockfile fails instead", async () => {
  const app = checkout();
  const enforcing = () => cliJson(app, [...BUILD, "--enforce-lockfile"]);
  expect((await enforcing()).error).toMatchObject({
    code: "lockfile-outdated",
    message: expect.stringContaining("no pubspec.lock"),
  });
  expect((await built(app, BUILD)).diagnostics).toEqual([]);
  const committed = readFileSync(join(app, "pubspec.lock"), "utf8");
  rmSync(join(app, ".dart_tool"), { recursive: true });
  expect((await enforcing()).diagnostics).toEqual([]);

  cpSync(join(app, "../two/pubspec.yaml"), join(app, "../one/pubspec.yaml"));
  for (const _ of ["first", "again"])
    expect((await enforcing()).error).toMatchObject({
      code: "lockfile-outdated",
      message: expect.stringContaining("words 2.0.0"),
    });
  expect(readFileSync(join(app, "pubspec.lock"), "utf8")).toBe(committed);

  expect((await built(app, BUILD)).diagnostics).toMatchObject([
    {
      code: "lockfile-changed",
      severity: "warning",
      message: expect.stringContaining("words 1.0.0 to 2.0.0"),
    },
  ]);
});

test("Flutter's -t with an entry point gets a hint, also where no entry point would be found", async () => {
  const { error, exitCode } = await cliJson(tempDir({ "pubspec.yaml": pubspec("app") }), [
    "release",
    "-t",
    "lib/main_prod.dart",
  ]);
  expect([exitCode, error.code]).toEqual([2, "target-unknown"]);
  expect(error.hint).toContain("dart-build release lib/main_prod.dart");
});
