import { basename, dirname, sep } from "node:path";
import type { KernelSettings } from "../../targets/target.ts";

/** The user's defines, with the target's under and over them. Sorted, so that their order changes no key. */
export function effectiveDefines(
  settings: KernelSettings,
  defines: Readonly<Record<string, string>>,
): Record<string, string> {
  const all = { ...settings.defaultDefines, ...defines, ...settings.fixedDefines };
  return Object.fromEntries(Object.entries(all).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** What `frontend_server` needs, besides its files, to compile a target's sources incrementally and unlinked. */
export function frontendArgs(settings: KernelSettings, defines: Readonly<Record<string, string>>): string[] {
  return [
    "--sdk-root",
    dirname(settings.platform) + sep,
    "--platform",
    basename(settings.platform),
    `--target=${settings.compilerTarget}`,
    ...Object.entries(effectiveDefines(settings, defines)).flatMap(([key, value]) => defineArgs(key, value)),
    ...settings.frontendArgs,
    "--incremental",
    // Otherwise the output is split by package, in an order that depends on the previous compile.
    "--no-incremental-serialization",
    "--no-link-platform",
  ];
}

/** Dart's argument parser takes an option with a line break in it for a file name, unless its value stands apart. */
export function defineArgs(key: string, value: string): string[] {
  const define = `${key}=${value}`;
  return /[\n\r\u2028\u2029]/.test(define) ? ["--define", define] : [`-D${define}`];
}
