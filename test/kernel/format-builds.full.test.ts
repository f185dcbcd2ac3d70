import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { build, definePlugin, type HashedFile, Stage } from "../../src/index.ts";
import { Program, readProgram, splitComponents } from "../../src/kernel/index.ts";
import { dartProject, runBuilt, testEnv } from "../support/cli.ts";
import { tempDir } from "../support/files.ts";
import { sdk } from "../support/sdks.ts";
import { configure, fixture, outputOf } from "../transforms/support/projects.ts";
import { convert, NEWER } from "./support/convert.ts";

beforeAll(() => {
  for (const [name, value] of Object.entries(testEnv)) vi.stubEnv(name, value);
});

/** Hands the transforms the kernel and the platform in another format, and the SDK their result in its own. */
function through(format: number, seen: Set<number>) {
  const converted = (build, file, version: number) =>
    build.step({
      name: "convert",
      inputs: { file, version },
      run(step) {
        writeFileSync(step.path("app.dill"), convert(readFileSync(file.path), version));
        return step.output("app.dill");
      },
    });
  let platform: HashedFile;
  return definePlugin({
    name: "through",
    apply({ hooks }) {
      hooks.compileKernel.tapPromise({ name: "there", stage: Stage.transform - 1 }, async (kernel, build) => {
        platform = kernel.platform;
        const file = await converted(build, kernel.file, format);
        return { ...kernel, file, platform: await converted(build, platform, format) };
      });
      hooks.transformKernel.tap("look", (program) => void seen.add(program.components[0].formatVersion));
      hooks.compileKernel.tapPromise({ name: "back", stage: Stage.transform + 1 }, async (kernel, build) => ({
        ...kernel,
        platform,
        file: await converted(build, kernel.file, 130),
      }));
    },
  });
}

const advice = { enter: "package:app/trace.dart#enter", exit: "package:app/trace.dart#exit" };
const replace = (from: string, to: string) => [
  "replace-calls",
  { from: `package:app/code.dart#${from}`, to: `package:app/fakes.dart#${to}` },
];

const tracked = () =>
  dartProject({
    "lib/where.dart":
      "class Where { const Where(this.line); final int line; }\nabstract class Placed { Where? get where; }",
    "bin/app.dart": `import 'package:app/where.dart';
class Node { Node(); Node.other() : this(); }
class Leaf extends Node { Leaf() : super.other(); }
void main() { for (final Object node in [Node(), Leaf()]) print(node is Placed ? node.where?.line : 0); }`,
  });

test.each([
  [
    "instrument",
    "release",
    141,
    () => fixture("instrument"),
    [["instrument", { match: { library: ["lib/*", "!lib/log.dart"] }, ...advice }]],
  ],
  [
    "replace-calls",
    "debug",
    NEWER,
    () => fixture("replace-calls"),
    [replace("Box", "box"), replace("pick", "pickLast"), replace("Logger.info", "info")],
  ],
  [
    "around and hide-strings",
    "debug",
    141,
    () => fixture("around"),
    [["around", { match: { library: "lib/code.dart" }, advice: "lib/advice.dart#advice" }], "hide-strings"],
  ],
  [
    "track-creation",
    "debug",
    138,
    tracked,
    [["track-creation", { base: "bin/app.dart#Node", interface: "lib/where.dart#Placed" }]],
  ],
])(
  "%s: a %s build that is transformed in format %i prints the same",
  async (_, mode, format, project, plugins) => {
    const root = project();
    const seen = new Set<number>();
    const result = await build({
      cwd: root,
      mode,
      offline: true,
      plugins: [...plugins, through(format, seen)],
    });
    const lines = String((await runBuilt(result)).stdout).split("\n");
    expect([...seen]).toEqual([format]);
    const notices = result.diagnostics.filter(({ code }) => code === "kernel-format-newer");
    const notice = {
      severity: "info",
      message: expect.stringMatching(`^Dart .* format ${NEWER}.* format 141.*$`),
    };
    expect(notices).toMatchObject(format === NEWER ? [notice] : []);
    expect(lines).toEqual((await outputOf(configure(root, plugins), "debug")).lines);
    expect(lines).not.toEqual((await outputOf(configure(root, []), "debug")).lines);
  },
);

describe("the check of an SDK's platform file", () => {
  const root = dartProject({
    "bin/app.dart": "part 'part.dart';\nvoid main() {}",
    "bin/part.dart": "part of 'app.dart';",
  });
  const failureWith = (platform: Buffer, convertKernel = (bytes: Buffer) => bytes) => {
    const path = join(tempDir({ "platform.dill": platform }), "platform.dill");
    const plugin = definePlugin({
      name: "other-platform",
      apply({ hooks }) {
        hooks.compileKernel.tap({ name: "swap", stage: Stage.transform - 1 }, (kernel, build) => ({
          ...kernel,
          file: build.file(
            join(tempDir({ kernel: convertKernel(readFileSync(kernel.file.path)) }), "kernel"),
          ),
          platform: build.file(path),
        }));
        hooks.transformKernel.tap("look", (program) => void program.members());
      },
    });
    return build({ cwd: root, mode: "debug", offline: true, until: "kernel", plugins: [plugin] }).catch(
      ({ result }) => result.diagnostics.find(({ severity }) => severity === "error"),
    );
  };
  const buildWith = (edit: (platform: Buffer) => unknown) => {
    const bytes = readFileSync(sdk.platform);
    edit(bytes);
    return failureWith(bytes);
  };
  const { start } = readProgram(readFileSync(sdk.platform)).procedure("dart:core#print").function.pendingBody;

  test("refuses one with a node that it does not know", async () => {
    expect(await buildWith((bytes) => bytes.writeUInt8(200, start))).toMatchObject({
      code: "kernel-sdk-mismatch",
      message: expect.stringMatching(/Dart 3\.12\.1.*platform\.dill.*dart:core#print.*tag 200/s),
    });
  });

  test("refuses one that decodes but is written differently, and remembers the answer", async () => {
    const write = vi.spyOn(Program.prototype, "write");
    // The position of the variable in `object.toString()`, which only the VM goes by.
    const misplace = (bytes: Buffer) => bytes[bytes.indexOf(224, start) + 6]++;
    for (const _ of [1, 2]) {
      expect(await buildWith(misplace)).toMatchObject({
        code: "kernel-sdk-mismatch",
        message: expect.stringContaining("gives other bytes"),
      });
    }
    expect(write).toHaveBeenCalledTimes(1);
  });

  test.each([
    [141, "kernel-sdk-mismatch"],
    [NEWER, "kernel-format-unsupported"],
  ])("refuses one of format %i that round-trips, but whose flag bits have moved", async (format, code) => {
    const platform = convert(readFileSync(sdk.platform), format, (program) => {
      for (const field of program.library("dart:core").members.filter(({ kind }) => kind === "Field"))
        [field.isFinal, field.isConst] = [field.isConst, field.isFinal];
    });
    expect(await failureWith(platform, (kernel) => convert(kernel, format))).toMatchObject({
      code,
      message: expect.stringMatching(/have moved: dart:core#DateTime\.monday .* isConst = false/),
    });
  });

  /** A newer format whose parts are laid out in another way than the newest known one's. */
  const withOtherParts = (bytes: Buffer) => {
    const file = convert(bytes, 138);
    for (const { start } of splitComponents(file)) file.writeUInt32BE(NEWER, start + 4);
    return file;
  };

  test("refuses a newer format with another layout", async () => {
    expect(await failureWith(withOtherParts(readFileSync(sdk.platform)), withOtherParts)).toMatchObject({
      code: "kernel-format-unsupported",
      message: expect.stringMatching(`other-platform.*Dart 3\\.12\\.1.*format ${NEWER}.*its platform file`),
    });
  });

  test("does not vouch for a library of a newer format that has another layout", async () => {
    expect(await failureWith(convert(readFileSync(sdk.platform), NEWER), withOtherParts)).toMatchObject({
      code: "kernel-format-unsupported",
      message: expect.stringMatching(`format ${NEWER}.*differs from format 141`),
    });
  });
});
