import { readFileSync, writeFileSync } from "node:fs";
import { type Call, record, runReal } from "./stand-in.ts";

const APPLE_ONLY = ["macho_min_os_version", "macho_rpath"];

/** Swaps the system's name in a library's features. The two names that are used have the same length. */
export function relabel(library: Buffer, from: string, to: string) {
  return Buffer.from(library.toString("latin1").replaceAll(` x64 ${from} `, ` x64 ${to} `), "latin1");
}

/**
 * macOS's gen_snapshot for x64, played by the real one for Linux. It compiles the app itself to Mach-O, with a real
 * object file for dsymutil, and then calls the result macOS code.
 */
export function main(call: Call<{ real: string }>) {
  record(call);
  const known = call.args.filter(
    (arg) => !APPLE_ONLY.some((flag) => arg.replaceAll("-", "_").includes(flag)),
  );
  runReal(call.settings.real, known);
  if (call.args.includes("--help")) for (const flag of APPLE_ONLY) console.log(`${flag}: (null) ()`);
  const output = call.args.find((arg) => arg.startsWith("--macho="))?.slice("--macho=".length);
  if (output) writeFileSync(output, relabel(readFileSync(output), "linux", "macos"));
}
