import { existsSync, realpathSync } from "node:fs";
import type { Build } from "../../../core/build.ts";
import { type CTools, findCTools } from "../../../dart/linker/c-tools.ts";
import type { HashedFile } from "../../../system/digest.ts";
import { findOnPath } from "../../../system/processes/environment.ts";

/** The C tools of a target. */
export interface Toolchain {
  /** What hooks are told to use. Without it, they look for their own. */
  readonly given?: CTools;
  /** The programs that a hook is likely to use, for its key. */
  readonly programs: readonly HashedFile[];
}

const GNU_TRIPLES: Readonly<Record<string, string>> = {
  x64: "x86_64-linux-gnu",
  arm64: "aarch64-linux-gnu",
  arm: "arm-linux-gnueabihf",
  riscv64: "riscv64-linux-gnu",
};

/** A missing toolchain is no error here: many hooks download their library, or make none for this system. */
export async function findToolchain(build: Build): Promise<Toolchain> {
  const { env } = build.options;
  const digest = (paths: readonly (string | undefined)[]): HashedFile[] =>
    paths.flatMap((path) => (path ? [build.file(path)] : []));
  const given = await toolsToPass(build);
  if (given) return { given, programs: digest([given.cc, given.ar, given.ld]) };
  const usual = ["cc", "gcc", "clang", "cl", "ld", `${GNU_TRIPLES[build.target.cpu]}-gcc`];
  return { programs: digest(usual.map((name) => findOnPath(name, env))) };
}

async function toolsToPass(build: Build): Promise<CTools | undefined> {
  const { os } = build.target;
  const { env, dryRun } = build.options;
  if (os === "android") return findCTools(os, env);
  if ((os !== "ios" && os !== "macos") || dryRun) return undefined;
  const xcrun = findOnPath("xcrun", env);
  if (!xcrun) return findCTools(os, env);
  const [cc, ar, ld] = await askXcode(xcrun, build);
  return cc && ar && ld ? { cc, ar, ld } : undefined;
}

/** Where `xcode-select` keeps its choice. */
const SELECTED_XCODE = "/var/db/xcode_select_link";

function askXcode(xcrun: string, build: Build): Promise<string[]> {
  const { DEVELOPER_DIR, TOOLCHAINS } = build.options.env;
  const selected = existsSync(SELECTED_XCODE) ? realpathSync(SELECTED_XCODE) : undefined;
  return build.step({
    name: "find Xcode's C tools",
    quiet: true,
    inputs: { xcrun: [xcrun, build.file(xcrun)], "the choice": [DEVELOPER_DIR, TOOLCHAINS, selected] },
    async run(step) {
      const ask = async (name: string): Promise<string> => {
        const call = { tool: "xcrun", command: xcrun, args: ["--find", name], allowFailure: true };
        const { exitCode, stdout } = await step.exec(call);
        return exitCode === 0 ? stdout.trim() : "";
      };
      const paths = await Promise.all(["clang", "ar", "ld"].map(ask));
      // A tool that is missing counts as a file that is not there, which keeps the answer out of the cache.
      step.discovered(paths.map((path) => path || `${xcrun}.missing`));
      return paths;
    },
  });
}
