import { existsSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { execa } from "execa";
import { tempDir } from "../../support/files.ts";
import { userCache } from "../../support/sdks.ts";

// Apple publishes the source of its classic linker and of strip and codesign_allocate, and conda-forge
// builds them for Linux. The same packages bring an LLVM as recent as the NDK's.
const PACKAGES = ["cctools_osx-arm64=1030.6.3", "ld64_osx-arm64=956.6", "lld=21"];
const APPLE = "arm64-apple-darwin20.0.0-";

/** Installs them on first use. */
export async function otherToolchains() {
  const root = join(userCache, "ld64-956.6-lld-21");
  const installed = join(root, "installed");
  if (!existsSync(installed)) {
    await execa("micromamba", ["create", "--yes", "--prefix", root, "-c", "conda-forge", ...PACKAGES]);
    writeFileSync(installed, "");
  }
  const bin = join(root, "bin");
  const [xcode, llvm] = [tempDir(), tempDir()];
  const xcrun = `#!/bin/sh
locate() { case $1 in cc | clang) command -v clang ;; *) echo "$APPLE_TOOLS$1" ;; esac; }
if [ "$1" = --find ]; then locate "$2"; else tool=$(locate "$1"); shift; exec "$tool" "$@"; fi
`;
  writeFileSync(
    join(xcode, "xcrun"),
    xcrun.replace("$APPLE_TOOLS", () => join(bin, APPLE)),
    { mode: 0o755 },
  );
  for (const name of ["ld.lld", "ld64.lld"]) symlinkSync(join(bin, name), join(llvm, name));
  const first = (folder: string) => ({ PATH: [folder, process.env.PATH].join(delimiter) });
  return {
    /** Runs one of Apple's tools. */
    apple: (tool: string, args: string[], cwd?: string) => execa(join(bin, APPLE + tool), args, { cwd }),
    /** Unlike Debian's, it lists chained fixups. */
    objdump: join(bin, "llvm-objdump"),
    /** Environments in which each linker is the one that is found. */
    envs: { "Apple's ld64": first(xcode), "lld 21": first(llvm) },
  };
}
