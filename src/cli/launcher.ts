import { readdirSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Script } from "node:vm";
import { crc32 } from "node:zlib";
import { writeAtomically } from "../files/atomic.ts";
import { userCacheDir } from "../toolchain/user-cache.ts";

/** The bundler fills this in. V8 itself only checks that a script has the length that it had. */
declare const DART_BUILD_BUNDLE_DIGEST: string;

const CHECKSUM_BYTES = 4;

/**
 * Runs the bundled program with the bytecode that V8 made for it last time: compiling would be half of an
 * unchanged build, and Node 20 keeps none itself. Each command has its own, since each runs other functions.
 */
export function launch(args: readonly string[]): void {
  const filename = fileURLToPath(new URL("program.cjs", import.meta.url));
  const dir = join(userCacheDir(), "startup");
  // Bytecode holds its script's path, by which plugins are told apart, so it suits one installation only.
  const release = `${DART_BUILD_BUNDLE_DIGEST}-${crc32(filename)}-${process.version}-${process.arch}`;
  const file = join(dir, `${release}-${/^[a-z-]{1,20}$/.exec(args[0] ?? "")?.[0] ?? ""}`);

  const cachedData = readBytecode(file);
  const source = `(function (module, require, __filename) {${readFileSync(filename, "utf8")}\n})`;
  const script = new Script(source, { filename, cachedData });
  if (!cachedData || script.cachedDataRejected) {
    process.on("exit", (status) => {
      if (status === 0) keepBytecode(script.createCachedData(), file, (name) => !name.startsWith(release));
    });
  }
  const module = { exports: {} as typeof import("./program.ts") };
  script.runInThisContext()(module, createRequire(filename), filename);
  void module.exports.main(args);
}

/** V8 trusts what it is given, so damage is caught here. */
function readBytecode(file: string): Buffer | undefined {
  try {
    const bytes = readFileSync(file);
    const bytecode = bytes.subarray(0, -CHECKSUM_BYTES);
    return crc32(bytecode) === bytes.readUInt32LE(bytecode.length) ? bytecode : undefined;
  } catch {
    return undefined;
  }
}

function keepBytecode(bytecode: Buffer, file: string, isOutdated: (name: string) => boolean): void {
  const checksum = Buffer.alloc(CHECKSUM_BYTES);
  checksum.writeUInt32LE(crc32(bytecode));
  try {
    writeAtomically(file, Buffer.concat([bytecode, checksum]));
    const dir = join(file, "..");
    for (const name of readdirSync(dir).filter(isOutdated)) rmSync(join(dir, name));
  } catch {
    // It only saves time.
  }
}
