import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { measureBinary } from "../../src/plugins/size/binary.ts";
import { joinUniversal, readSnapshotFile } from "../../src/snapshot/index.ts";
import { hashFile } from "../../src/system/digest.ts";
import { flutterApp, MAIN } from "../assets/app.ts";
import { refusal } from "../snapshot/support/programs.ts";
import { built, cliJson, dartProject } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { installGenSnapshots } from "../support/flutter-sdk.ts";
import { has } from "../support/needs.ts";
import { sass } from "../support/sass.ts";
import { sdk } from "../support/sdks.ts";
import { byPath, bytesIn, expectToAddUp } from "./sums.ts";

const section = ({ sections }, name: string) => sections.find((each) => each.name === name)?.bytes;

describe.runIf(has("clang", "ld.lld"))("the size of other binaries", () => {
  const project = dartProject({ "bin/app.dart": `void main() => print('${"z".repeat(100_000)}');` });
  const size = (...flags: string[]) => built(project, ["size", "--offline", "--format", "aot", ...flags]);

  test("a compressed library adds up, and its data is what the plain report foretold", async () => {
    const [plain] = (await size("--out", "plain")).targets;
    const [compressed] = (await size("--compress")).targets;
    expectToAddUp(compressed, statSync(compressed.artifact).size);
    expect([plain.compression.applied, compressed.compression.applied]).toEqual([false, true]);
    expect(section(compressed, "data") / plain.compression.deflatedBytes).toBeCloseTo(1, 2);
    const shrinkage = byPath(compressed.parts).get("package:app") / byPath(plain.parts).get("package:app");
    expect(shrinkage).toBeCloseTo(section(compressed, "data") / section(plain, "data"), 1);
  });

  test("the assembly route's profile fits the linked library", async () => {
    writeTree(project, { "assembly.json": JSON.stringify({ plugins: [["aot", { route: "assembly" }]] }) });
    const [linked] = (await size("--config", "assembly.json", "--out", "linked")).targets;
    expectToAddUp(linked, statSync(linked.artifact).size);
    expect(byPath(linked.parts).get("package:app")).toBeGreaterThan(100_000);
  });

  test("a universal file is divided for one CPU, and a profile of another build is refused", async () => {
    const { artifact } = await built(project, [
      "release",
      "--offline",
      "--until",
      "kernel",
      "--out",
      "kernel",
    ]);
    const flags = [
      "--snapshot_kind=app-aot-macho-dylib",
      "--macho=App",
      "--write-v8-snapshot-profile-to=profile",
    ];
    await execa(sdk.genSnapshot, [...flags, artifact], { cwd: project });
    const other = readFileSync((await sass("darwin-arm64")).snapshot);
    const file = readSnapshotFile(joinUniversal([other, readFileSync(join(project, "App"))]));
    const profile = () => ({ sizeProfile: hashFile(join(project, "profile")), cpu: "x64", project: "app" });

    const measured = await measureBinary(file, profile());
    expectToAddUp({ ...measured, bytes: file.bytes.length }, file.bytes.length);
    const alone = await measureBinary(readSnapshotFile(other));
    expect(byPath(measured.parts).get("(other CPUs)")).toBe(
      section(alone, "instructions") + section(alone, "data"),
    );
    expect(byPath(measured.parts).get("(unattributed)") ?? 0).toBeLessThan(500);

    const heap = JSON.parse(readFileSync(join(project, "profile"), "utf8"));
    for (const text of [JSON.stringify({ ...heap, nodes: heap.nodes.with(3, 1e6) }), "{}", "{"]) {
      writeFileSync(join(project, "profile"), text);
      expect(await refusal(() => measureBinary(file, profile()))).toMatchObject({
        code: "size-profile-unusable",
      });
    }
  });

  test("a signed Mach-O file shows its signature, and can be the earlier side of a diff", async () => {
    const [apple, android] = [(await sass("darwin-arm64")).snapshot, (await sass("android-arm")).snapshot];
    const report = await cliJson(tempDir(), ["size", apple, "--diff", android]);
    expectToAddUp(report.targets[0], statSync(apple).size);
    expect(report.targets[0].target).toBe("macos-arm64");
    expect(report.diff[0].sections).toContainEqual({
      name: "signature",
      before: 0,
      after: section(report, "signature"),
    });
  });

  test("each of Flutter's targets counts what reaches its device", async () => {
    const app = flutterApp({
      app: { needs: ["flutter"], flutter: { assets: ["a.txt"] }, files: { ...MAIN, "a.txt": "abc" } },
    });
    await installGenSnapshots(app.flutter);
    app.env.PATH = app.flutter.pathWithXcode;
    // The stand-ins for these compilers write no profile.
    writeTree(app.root, {
      "dart-build.config.mjs": `export default { plugins: [
        { name: "no-profile", apply: ({ hooks }) => hooks.run.tap({ name: "no-profile", stage: 1 }, (build) => { build.wantsSizeProfile = false; }) },
        ["size", { budgets: process.env.BUDGET ? [{ package: "app", max: 1 }] : [] }],
      ] };`,
    });
    const names = ["android-arm64", "android-arm", "ios-arm64", "macos-arm64"];
    const report = await app.attempt(["size", ...names.flatMap((name) => ["--target", name])]);
    app.env.BUDGET = "yes";
    expect((await app.attempt(["release", "--target", "android-arm64", "--out", "other"])).error.code).toBe(
      "size-budget-unchecked",
    );
    const [arm64, arm, ...apple] = report.targets;
    expectToAddUp(arm64, bytesIn(arm64.directory, /^manifest\.json$|armeabi/));
    expectToAddUp(arm, bytesIn(arm.directory, /^manifest\.json$|arm64/));
    for (const target of apple) {
      expectToAddUp(target, bytesIn(target.artifact));
      expect(byPath(target.parts).get("assets > a.txt")).toBe(3);
      expect((await cliJson(app.root, ["size", target.artifact])).sections).toEqual(target.sections);
    }
  });
});
