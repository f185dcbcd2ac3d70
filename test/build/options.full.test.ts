import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { built, cliJson, dartProject, pubspec, runBuilt } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";

const app = dartProject({
  "lib/model.dart": `
abstract class Named {}
class KeptName implements Named {}
class SecretName { @override String toString() => 'described'; }
String neverCalled() => 'unreachable';
@pragma('vm:never-inline')
StackTrace whereAmI() => StackTrace.current;
`,
  "bin/app.dart": `import 'package:app/model.dart';
void main() {
  for (final Object item in [KeptName(), SecretName()]) print('\${item.runtimeType}: $item');
  print(whereAmI());
}
`,
});

function buildWith(plugins: unknown[], ...flags: string[]) {
  writeTree(app, { "dart-build.config.json": JSON.stringify({ plugins }) });
  return built(app, ["release", "--offline", "--format", "aot", ...flags]);
}

describe("tfa", () => {
  test("type flow analysis shakes out what is never called", async () => {
    const holdsIt = async (typeFlow: boolean) => {
      const { artifact } = await buildWith([["tfa", { typeFlow }]], "--until", "kernel");
      const { readProgram } = await import("../../src/kernel/index.ts");
      const [library] = readProgram(readFileSync(artifact)).libraries("package:app/model.dart");
      return library.procedures.some(({ name }) => (name.text ?? name) === "neverCalled");
    };
    expect([await holdsIt(true), await holdsIt(false)]).toEqual([false, true]);
  });

  test("a snapshot cannot do without it", async () => {
    writeTree(app, { "dart-build.config.json": '{ "plugins": [["tfa", { "typeFlow": false }]] }' });
    expect((await cliJson(app, ["release", "--offline"])).error.code).toBe("snapshot-needs-tfa");
  });

  test("the protobuf tree shaker drops the name of an unused field", async () => {
    const dir = tempDir({
      "protobuf/pubspec.yaml": pubspec("protobuf"),
      "protobuf/lib/protobuf.dart": `
class TagNumber { final int tagNumber; const TagNumber(this.tagNumber); }
abstract class GeneratedMessage { BuilderInfo get info_; }
class BuilderInfo {
  final names = <String>[];
  void add<T>(int tag, String? name, int? type, dynamic a, dynamic b, dynamic c, dynamic d) => names.add('$name');
  void aOS(int tag, String name) => add<String>(tag, name, 1, null, null, null, null);
}`,
      "app/pubspec.yaml": pubspec("app", "dependencies:\n  protobuf:\n    path: ../protobuf\n"),
      "app/dart-build.config.yaml": "plugins: [[tfa, { protobufTreeShaker: true }]]",
      "app/bin/app.dart": `import 'package:protobuf/protobuf.dart';
class Person extends GeneratedMessage {
  static final BuilderInfo _i = BuilderInfo()..aOS(1, 'used')..aOS(2, 'unused');
  @override BuilderInfo get info_ => _i;
  @TagNumber(1) String get used => info_.names.join(' ');
  @TagNumber(2) String get unused => '';
}
void main() => print(Person().used);
`,
    });
    const { stdout } = await runBuilt(await built(join(dir, "app"), ["release", "--offline"]));
    expect(stdout).toBe("used null");
  });
});

describe("aot", () => {
  test("by default names and traces are readable", async () => {
    const { stdout } = await runBuilt(await buildWith([]));
    expect(stdout).toContain("SecretName: described");
    expect(stdout).toContain("whereAmI (package:app/model.dart:7)");
    expect(stdout).toContain("main (app:///project/bin/app.dart:4)");
  });

  test("strip leaves out the symbols", async () => {
    const sections = async (strip: boolean) => readFileSync((await buildWith([["aot", { strip }]])).artifact);
    expect((await sections(false)).includes(".debug_info")).toBe(true);
    expect((await sections(true)).includes(".debug_info")).toBe(false);
  });

  test("obfuscation, with kept names, deleted toString methods and split symbols", async () => {
    const tfa = ["tfa", { keepClassNames: ["Named"], deleteToString: ["package:app"] }];
    const report = await buildWith([tfa], "--obfuscate", "--split-debug-info", "symbols");
    const map = JSON.parse(readFileSync(join(app, "symbols/app.linux-x64.obfuscation.json"), "utf8"));
    const short = map[map.indexOf("SecretName") + 1];
    const { stdout } = await runBuilt(report);
    expect(stdout).toContain("KeptName: Instance of 'KeptName'");
    expect(stdout).toContain(`${short}: Instance of '${short}'`);
    expect(readFileSync(report.artifact).includes("SecretName")).toBe(false);

    const { buildId } = JSON.parse(readFileSync(join(report.targets[0].directory, "manifest.json"), "utf8"));
    expect(stdout).toContain(`build_id: '${buildId}'`);
    const symbols = readFileSync(join(app, "symbols/app.linux-x64.symbols"));
    expect([symbols.includes(Buffer.from(buildId, "hex")), symbols.includes("whereAmI")]).toEqual([
      true,
      true,
    ]);
  });
});
