import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { type TestSdk, userCache } from "../sdks.ts";

/** As in the real engine, the defines that it reads are evaluated only when an app is compiled. */
const ENGINE = `Future<void> bootstrapEngine({required void Function() runApp}) async {
  print(const String.fromEnvironment('FLUTTER_WEB_CANVASKIT_URL', defaultValue: 'canvaskit/'));
  runApp();
}
`;

/** Gives a test Flutter SDK the platform files for the web: Dart's own, with a small `dart:ui_web` compiled in. */
export function installWebSdk({ root, dart }: { root: string; dart: TestSdk }) {
  const hash = createHash("sha256")
    .update(dart.version)
    .update(readFileSync(import.meta.filename));
  const folder = join(userCache, "test-flutter-platforms", `web-${hash.digest("hex").slice(0, 20)}`);
  if (!existsSync(folder)) {
    mkdirSync(dirname(folder), { recursive: true });
    const scratch = mkdtempSync(`${folder}-`);
    try {
      compilePlatforms(scratch, dart);
      renameSync(scratch, folder);
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
  }
  symlinkSync(folder, join(root, "bin/cache/flutter_web_sdk"));
}

function compilePlatforms(dir: string, dart: TestSdk) {
  const spec = (target: string) => [
    target,
    { include: [{ path: "lib/libraries.json", target }], libraries: { ui_web: { uri: "ui_web.dart" } } },
  ];
  writeFileSync(join(dir, "ui_web.dart"), ENGINE);
  writeFileSync(
    join(dir, "libraries.json"),
    JSON.stringify(Object.fromEntries(["dart2js", "wasm"].map(spec))),
  );
  mkdirSync(join(dir, "kernel"));
  for (const compiler of ["dart2js", "dart2wasm"]) {
    execFileSync(dart.runtime, [
      join(dart.root, "bin/snapshots/kernel_worker_aot.dart.snapshot"),
      ...["--no-summary-only", "--null-environment", `--target=${compiler}`],
      "--multi-root-scheme=org-dartlang-sdk",
      ...[dir, dart.root].map((path) => `--multi-root=${pathToFileURL(path)}`),
      "--libraries-file=org-dartlang-sdk:///libraries.json",
      ...["--source=dart:core", "--source=dart:ui_web"],
      `--output=${join(dir, "kernel", `${compiler}_platform.dill`)}`,
    ]);
  }
}
