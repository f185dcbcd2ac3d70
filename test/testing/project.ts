import { join } from "node:path";
import { cli, pubspec } from "../support/cli.ts";

/** A pubspec whose package is tested with the stand-in for `package:test`. */
export function testedPubspec(name: string, rest = "") {
  const runner = JSON.stringify(join(import.meta.dirname, "package"));
  return pubspec(name, `dev_dependencies:\n  test:\n    path: ${runner}\n${rest}`);
}

/** A suite with one test, called "it". */
export function suite(body: string, ...imports: string[]) {
  const lines = ["package:test/test.dart", ...imports].map((uri) => `import '${uri}';\n`);
  return `${lines.join("")}void main() => test('it', () async { ${body}; });\n`;
}

/** Runs `dart-build test`. Adds the suites that the runner reported, by their names without `_test.dart`. */
export async function tested(cwd: string, args: string[], env = {}) {
  const result = await cli(cwd, ["test", ...args], { env });
  const named = (verdict: string) =>
    [...result.stdout.matchAll(new RegExp(`^${verdict} .*?([^/]*)_test.dart:`, "gm"))].map(
      ([, name]) => name,
    );
  return { ...result, passed: named("passed"), failed: named("failed") };
}
