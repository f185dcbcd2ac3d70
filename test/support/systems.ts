/** The files of `npm test` that cannot run on every system, each under what it needs. */

import { hostCpu, hostOs } from "../../src/system/host.ts";

/** The name of this machine's target. */
export const host = `${hostOs}-${hostCpu}`;

const CONDITIONS = [
  {
    need: "Linux on x64, since they expect its target, its ELF files or GNU's tools",
    met: host === "linux-x64",
    files: [
      "cache/hits",
      "cli/sdk",
      "size/flutter",
      "snapshot/reading",
      "targets/missing-tools",
      "vm/commands",
    ],
  },
  {
    need: "Linux, where XDG_CACHE_HOME keeps them out of your own cache folder",
    met: hostOs === "linux",
    files: ["cache/code-cache", "cli/startup"],
  },
  {
    need: "scripts that start with #!, as the stand-ins for Flutter's tools and the linkers are",
    met: hostOs !== "windows",
    files: [
      "assets/plan",
      "flutter/*",
      "released/wiring",
      "snapshot/linker",
      "targets/*",
      "toolchain/flutter-sdk",
    ],
  },
  {
    need: "signals and a POSIX shell",
    met: hostOs !== "windows",
    files: ["toolchain/processes", "vm/run"],
  },
  {
    need: "programs in ELF or Mach-O, and paths with forward slashes",
    met: hostOs !== "windows",
    files: ["cli/reporting", "compress/refusals"],
  },
];

/** What this machine lacks, with globs for the files that are skipped for it. */
export const unmet = CONDITIONS.filter(({ met }) => !met).map(({ need, files }) => ({
  need,
  files: files.map((name) => `test/${name}.test.ts`),
}));
