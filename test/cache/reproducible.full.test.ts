import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { built, dartProject } from "../support/cli.ts";
import { copyExample } from "../support/example.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { digestsUnder, filesUnder } from "../support/programs.ts";
import { sdk } from "../support/sdks.ts";

test.each([
  ["an executable", []],
  [
    "an obfuscated snapshot with its symbols",
    ["--format=aot", "--obfuscate", "--split-debug-info=build/symbols"],
  ],
])("%s has the same bytes from any folder, locale and history", async (_, flags) => {
  const args = ["release", "--offline", ...flags];
  const [here, there] = [copyExample(), copyExample(join(tempDir(), "some where/ëlse"))];
  await built(here, [...args, "--no-cache"], { env: { TZ: "UTC", LC_ALL: "C" } });

  // The other checkout keeps a package in another place, and gets to the same sources incrementally.
  const elsewhere = join(copyExample(), "../packages/table");
  const [pubspec, railway] = ["pubspec.yaml", "lib/railway.dart"].map((name) =>
    readFileSync(join(there, name), "utf8"),
  );
  const env = {
    TZ: "Asia/Kathmandu",
    LC_ALL: "tr_TR.UTF-8",
    PUB_CACHE: tempDir(),
    DART_BUILD_CACHE_DIR: tempDir(),
  };
  writeTree(there, {
    "pubspec.yaml": pubspec.replace("../packages/table", elsewhere),
    "lib/railway.dart": `import 'extra.dart';\n${railway}\nfinal more = extra;`,
    "lib/extra.dart": "const extra = 1;",
  });
  await built(there, [...args, "--until", "kernel", "-o", tempDir()], { env });
  writeTree(there, { "lib/railway.dart": railway });
  await built(there, args, { env });

  expect(digestsUnder(join(there, "build"))).toEqual(digestsUnder(join(here, "build")));
  for (const file of filesUnder(join(here, "build"))) {
    const bytes = readFileSync(file);
    expect([here, sdk.root, "dart-build-"].filter((path) => bytes.includes(path))).toEqual([]);
  }
});

// The compiler then keeps the importers as they are, with whatever they have copied from the edited library.
test("an edit that only moves the code after it gives the bytes of a cold build", async () => {
  const library = (body: string) => ({
    "lib/base.dart": `void first() { ${body} }
abstract class Api { int call({List<int> list = const [1]}); }
class Taker { void take(int a, [int b = 3]) { print(a + b); } }
abstract class Generic<T> { void take(T a, [int b = 3]); }
class Base { final int v; const Base({this.v = 4}); }
typedef Lists<T> = Set<List<T>>;`,
  });
  const app = dartProject({
    ...library(""),
    "bin/app.dart": `import 'package:app/base.dart';
class Fake implements Api { noSuchMethod(call) => 0; }
class Stub extends Taker implements Generic<int> {}
mixin Empty {}
class Mixed = Base with Empty;
class Sub extends Base { const Sub({super.v}); }
void main() {
  first();
  (Stub() as Generic<Object>).take(Fake().call());
  print([Mixed().v, const Sub().v, Lists.from]);
}`,
  });
  const [incremental, cold] = [tempDir(), tempDir()];
  const args = ["release", "--offline", "--until", "kernel"];
  await built(app, args);
  writeTree(app, library("\n\nprint('moved');\n"));
  await built(app, [...args, "-o", incremental]);
  await built(app, [...args, "-o", cold, "--no-cache"]);
  expect(filesUnder(cold).some((file) => readFileSync(file).includes("moved"))).toBe(true);
  expect(digestsUnder(incremental)).toEqual(digestsUnder(cold));
});
