import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { FEATURE_LINES, feature, SHARED } from "./sources.ts";

const PACKAGES = ["catalog", "orders", "billing", "reports"] as const;

/** As in a real app, part of what the packages offer is never called, and is shaken out. */
const UNUSED_EVERY = 3;

/** A Flutter app imports the whole framework, and reaches about a fifth of it. */
export const FLUTTER_SHAPED = { lines: 600_000, usedEvery: 5 } as const;
export type Shape = number | typeof FLUTTER_SHAPED;

/** Writes an app of at least that many lines, in several packages, to `dir`. The same shape gives the same program. */
export function generateProgram(dir: string, shape: Shape) {
  const isFlutter = typeof shape !== "number";
  const lines = isFlutter ? shape.lines : shape;
  const isCalled = (id: number): boolean =>
    isFlutter ? id % shape.usedEvery === 0 : id % UNUSED_EVERY !== 1;
  const files = new Map<string, string>();
  const pubspec = (name: string, uses: readonly string[]): void => {
    const dependencies = uses.map((used) => `  ${used}:\n    path: ../${used}\n`).join("");
    files.set(
      `${name}/pubspec.yaml`,
      `name: ${name}\nenvironment:\n  sdk: ^3.6.0\ndependencies:\n${dependencies}`,
    );
  };
  pubspec("shared", []);
  files.set("shared/lib/shared.dart", SHARED);

  const perPackage = Math.ceil(lines / FEATURE_LINES / PACKAGES.length);
  for (const [index, name] of PACKAGES.entries()) {
    const ids = Array.from({ length: perPackage }, (_, offset) => index * perPackage + offset);
    // Each feature builds on an earlier one, which makes a tree of imports.
    for (const [offset, id] of ids.entries())
      files.set(
        `${name}/lib/src/feature_${id}.dart`,
        feature(id, offset ? ids[(offset - 1) >> 1] : undefined),
      );
    const imports = ids.map((id) => `import 'src/feature_${id}.dart';\n`).join("");
    const calls = ids.filter(isCalled).map((id) => `  report.add(await runFeature${id}(seed));\n`);
    files.set(
      `${name}/lib/${name}.dart`,
      `${imports}\nFuture<void> ${name}(List<String> report, int seed) async {\n${calls.join("")}}\n`,
    );
    pubspec(name, ["shared"]);
  }

  pubspec("app", PACKAGES);
  // People edit their own app, and not the framework.
  if (isFlutter) files.set("app/lib/screen.dart", "import 'package:orders/orders.dart';\n");
  files.set(
    "app/bin/app.dart",
    `${isFlutter ? "import 'package:app/screen.dart';\n" : ""}${PACKAGES.map((name) => `import 'package:${name}/${name}.dart';\n`).join("")}
Future<void> main(List<String> args) async {
  final report = <String>[];
${PACKAGES.map((name) => `  await ${name}(report, args.length);\n`).join("")}  print('\${report.length} features, \${report.join().length} characters');
}
`,
  );

  for (const [name, text] of files) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), text);
  }
  const edited = `src/feature_${perPackage + 2 - ((perPackage + 2) % UNUSED_EVERY)}.dart`;
  return {
    root: join(dir, "app"),
    entry: join(dir, "app/bin/app.dart"),
    library: isFlutter
      ? { uri: "package:app/screen.dart", path: join(dir, "app/lib/screen.dart") }
      : { uri: `package:orders/${edited}`, path: join(dir, "orders/lib", edited) },
  };
}
