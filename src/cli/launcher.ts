import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { Script } from "node:vm";
import { crc32 } from "node:zlib";
import { CodeCache } from "../cache/code-cache.ts";

/** The bundler fills this in. V8 itself only checks that a script has the length that it had. */
declare const DART_BUILD_BUNDLE_DIGEST: string;

/**
 * Runs the bundled program with the bytecode that V8 made for it last time: compiling would be half of an
 * unchanged build, and Node 20 keeps none itself. Each command has its own, since each runs other functions.
 */
export function launch(args: readonly string[]): void {
  const filename = fileURLToPath(new URL("program.cjs", import.meta.url));
  const cache = new CodeCache("startup");
  // Bytecode holds its script's path, by which plugins are told apart, so it suits one installation only.
  const release = `${DART_BUILD_BUNDLE_DIGEST}-${crc32(filename)}-${process.version}-${process.arch}`;
  const name = `${release}-${/^[a-z-]{1,20}$/.exec(args[0] ?? "")?.[0] ?? ""}`;

  const cachedData = cache.read(name);
  const source = `(function (module, require, __filename) {${readFileSync(filename, "utf8")}\n})`;
  const script = new Script(source, { filename, cachedData });
  if (!cachedData || script.cachedDataRejected) {
    process.on("exit", (status) => {
      if (status === 0) cache.write(name, script.createCachedData());
    });
  }
  const module = { exports: {} as typeof import("./program.ts") };
  script.runInThisContext()(module, createRequire(filename), filename);
  void module.exports.main(args);
}
