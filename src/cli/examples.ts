/** For each command's help, the arguments after its name. Those under "" are for the program's own help. */
const EXAMPLES: Readonly<Record<string, readonly string[]>> = {
  "": ["release", "run --watch", "test --affected", "release --target android-arm64 --compress"],
  release: ["bin/server.dart -D ENV=production", "--all --obfuscate --split-debug-info symbols"],
  profile: ["--target android-arm64"],
  debug: ["--watch"],
  run: ["bin/server.dart -- --port 8080", "--watch --observe", "--vm-flag=--old_gen_heap_size=512"],
  test: ["--affected", "test/cart_test.dart -- --name checkout", "--coverage"],
  compress: ["libapp.so --out libapp.small.so"],
  size: ["--save before.json", "--diff before.json"],
  verify: ["build/release/linux-x64/app"],
  inspect: ["build/debug/linux-x64/app.dill --print package:app/app.dart"],
  symbolize: ["crash.txt --symbols symbols"],
  flutter: ["run", "build apk"],
  init: ["--wire"],
  sdk: ["install"],
  clean: ["--dry-run"],
  cache: ['prune --max-size "1 GB"'],
};

export function examplesOf(name: string): string {
  const lines = EXAMPLES[name]?.map((args) => `\n  ${["dart-build", name, args].filter(Boolean).join(" ")}`);
  return lines ? `\nExamples:${lines.join("")}` : "";
}
