import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { readBinaries } from "../../src/snapshot/index.ts";
import { flutterApp } from "../assets/app.ts";
import { probe } from "../snapshot/support/probe.ts";
import { dataAt, snapshotAt } from "../snapshot/support/programs.ts";
import { cliJson } from "../support/cli.ts";
import { tempDir } from "../support/files.ts";
import { installGenSnapshots } from "../support/flutter-sdk.ts";
import { has } from "../support/needs.ts";

const MAIN = "import 'dart:ui';\nvoid main(List<String> args) => print(Color(args.length));\n";
const DSYM = "App.framework.dSYM/Contents/Resources/DWARF/App";

/** Where each target's library is under --out. */
const LIBRARIES = {
  "ios-arm64": "ios-arm64/App.framework/App",
  "macos-arm64": "macos/App.framework/App",
  "macos-x64": "macos/App.framework/App",
  "android-arm64": "android/jniLibs/arm64-v8a/libapp.so",
  "android-arm": "android/jniLibs/armeabi-v7a/libapp.so",
  "android-x64": "android/jniLibs/x86_64/libapp.so",
};
type Name = keyof typeof LIBRARIES;

const sliceFor = (path: string, cpu: string) =>
  readBinaries(readFileSync(path)).find((each) => each.cpu === cpu);
const codeAddress = ({ exports }) =>
  Math.min(...exports.filter(({ name }) => /Text|Instr/.test(name)).map(({ address }) => address));

describe.runIf(has("clang", "ld.lld", "dsymutil", "llvm-objdump", "qemu-aarch64", "qemu-arm", "prlimit"))(
  "a Flutter app with --compress",
  () => {
    const app = flutterApp({ app: { needs: ["flutter"], files: { "lib/main.dart": MAIN } } });
    app.env.PATH = app.flutter.pathWithXcode;
    const release = (targets: string[], ...flags: string[]) => [
      "release",
      ...targets.flatMap((name) => ["--target", name]),
      ...flags,
    ];

    describe.each([
      ["macho", "two-symbol", Object.keys(LIBRARIES) as Name[]],
      ["assembly", "four-symbol", ["ios-arm64", "macos-arm64"] as Name[]],
    ] as const)("by the %s route, in the %s layout", (route, layout, targets) => {
      const [plain, compressed] = [tempDir(), tempDir()];
      let report: Awaited<ReturnType<typeof app.build>>;
      beforeAll(async () => {
        await installGenSnapshots(app.flutter, { route, layout });
        await app.build(release(targets, "--out", plain));
        report = await app.build(release(targets, "--compress", "--out", compressed));
      });

      test.each(targets)("gives %s a smaller library, which loads with the original data", async (name) => {
        const cpu = name.split("-")[1] as "arm64" | "arm" | "x64";
        const [before, library] = [plain, compressed].map((out) =>
          join(tempDir({ slice: sliceFor(join(out, LIBRARIES[name]), cpu).bytes }), "slice"),
        );
        expect(snapshotAt(library).layout).toBe(layout);
        expect(await probe({ cpu, library, blob: dataAt(before) })).toMatchObject({
          intact: true,
          stderr: "",
        });
        const { status, after } = report.targets.find(({ target }) => target === name).details.compression;
        expect([status, after.bytes]).toEqual(["compressed", readFileSync(library).length]);
        expect(after.bytes).toBeLessThan(0.9 * readFileSync(before).length);

        const { binary, buildId } = snapshotAt(library);
        const { name: installName, rpaths, pageSize, apple } = snapshotAt(before).binary;
        expect(binary).toMatchObject({ name: installName, rpaths, pageSize });
        expect(binary.apple).toEqual(apple && { ...apple, signed: false });
        const folder = join(compressed, LIBRARIES[name].split("/")[0]);
        expect(readFileSync(join(folder, "manifest.json"), "utf8")).toContain(buildId);
        if (!apple) return expect(buildId).toBe(snapshotAt(before).buildId);

        const dsym = sliceFor(join(folder, DSYM), cpu);
        expect([dsym.buildId, codeAddress(dsym)]).toEqual([buildId, codeAddress(binary)]);
      });

      test("signs what it compressed, and warns of nothing", async () => {
        const framework = join(compressed, "ios-arm64/App.framework");
        const digest = createHash("sha256")
          .update(readFileSync(join(framework, "App")))
          .digest("hex");
        expect(readFileSync(join(framework, "_CodeSignature/CodeResources"), "utf8")).toContain(
          `${digest} App`,
        );
        expect(report.diagnostics.filter(({ severity }) => severity !== "info")).toEqual([]);
      });
    });

    test.each(["linux-x64", "windows-x64"])(
      "is refused for %s, before anything is compiled",
      async (name) => {
        const { exitCode, error, ran } = await app.attempt(release(["android-arm64", name], "--compress"));
        expect([exitCode, error.code, error.target, ran]).toEqual([2, "compress-no-initializers", name, []]);
        expect(error.message).toContain(`Flutter's engine for ${name.split("-")[0]}`);
      },
    );

    test("is refused for Linux by the command too, even if it is obfuscated", async () => {
      const { artifact } = await app.build(
        release(["linux-x64"], "--obfuscate", "--split-debug-info", tempDir()),
      );
      const { exitCode, error } = await cliJson(app.root, ["compress", artifact, "--out", "out.so"]);
      expect([exitCode, error?.code]).toEqual([1, "compress-no-initializers"]);
    });

    test("says so if it stops at a snapshot that is still to be linked", async () => {
      const { diagnostics } = await app.build(release(["ios-arm64"], "--compress", "--until", "snapshot"));
      expect(diagnostics.map(({ code }) => code)).toEqual(["compress-later"]);
    });
  },
);
