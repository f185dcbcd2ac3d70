import { chmodSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { built, pubspec } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { serve } from "../support/http.ts";
import { sdk } from "../support/sdks.ts";
import { configOf, generating } from "./project.ts";

const writing = (text: string, imports = "") => `import 'dart:io'; ${imports}
void main() {
  File('.runs').writeAsStringSync('x', mode: FileMode.append);
  File('made').writeAsStringSync(${text});
}`;
const running = (...command: string[]) => configOf(["generate", { command, inputs: [], outputs: ["made"] }]);

test.each([
  ["dart run with a script", ["dart", "run", "bin/gen.dart"]],
  ["dart run with an executable", ["dart", "run", ":gen"]],
  ["dart by its path", [sdk.dart, "bin/gen.dart"]],
  ["a script that starts itself", ["./bin/gen.dart"]],
])("%s counts with its imports, and no other file", async (_, command) => {
  const app = generating(
    tempDir({
      "pubspec.yaml": pubspec("app"),
      "bin/app.dart": "void main() {}",
      "bin/gen.dart": `#!/usr/bin/env dart\n${writing("word", "import 'package:app/word.dart';")}`,
      "lib/word.dart": "const word = 'one';",
      ...running(...command),
    }),
  );
  chmodSync(join(app.root, "bin/gen.dart"), 0o755);
  await app.build();
  writeTree(app.root, { "lib/word.dart": "const word = 'two';" });
  await app.build();
  writeTree(app.root, { "lib/other.dart": "" });
  await app.build();
  expect([app.read("made"), app.runs()]).toEqual(["two", 2]);
});

test("with a pubspec newer than the lock file, --offline holds and the result is stored", async () => {
  const asked: unknown[] = [];
  const { url } = await serve((request, response) => {
    asked.push(request.url);
    response.writeHead(404).end();
  });
  const host = `localhost%58${new URL(url).port}`;
  const env = {
    DART_BUILD_CACHE_DIR: tempDir(),
    PUB_HOSTED_URL: url.replace("127.0.0.1", "localhost"),
    PUB_CACHE: tempDir({
      [`hosted/${host}/gen-1.0.0/pubspec.yaml`]: pubspec("gen", "version: 1.0.0\n"),
      [`hosted/${host}/gen-1.0.0/bin/gen.dart`]: writing("'made'"),
      [`hosted-hashes/${host}/gen-1.0.0.sha256`]: "1".repeat(64),
    }),
  };
  const checkout = (files = {}) =>
    generating(
      join(
        tempDir({
          "pubspec.yaml": pubspec("top", "workspace: [app]\n"),
          "app/pubspec.yaml": pubspec("app", "resolution: workspace\ndev_dependencies:\n  gen: any\n"),
          "app/bin/app.dart": "void main() {}",
          ...files,
        }),
        "app",
      ),
    );
  const build = ({ root }) => built(root, ["debug", "--offline"], { env });
  const resolved = checkout();
  await build(resolved);

  const clones = [1, 2].map(() => checkout({ "pubspec.lock": resolved.read("../pubspec.lock") }));
  for (const clone of clones) {
    writeTree(clone.root, running("dart", "run", "gen"));
    utimesSync(join(clone.root, "../pubspec.lock"), 1000, 1000);
    await build(clone);
  }
  expect([asked, clones.map((clone) => clone.runs()), clones[1].read("made")]).toEqual([[], [1, 0], "made"]);
});
