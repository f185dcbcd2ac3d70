import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { assemblyOf, linkAssembly } from "./replay/assembly.ts";
import { emptyObject, withLoadCommands } from "./replay/macho.ts";
import { type Replay, replayed } from "./replay/snapshot.ts";
import { type Call, fail, record, runReal } from "./stand-in.ts";

export interface GenSnapshotSettings extends Replay {
  /** With "assembly" it plays a tool from before direct Mach-O output. */
  route: "macho" | "assembly";
  /** The real x64 gen_snapshot, which supplies the help text and the list of VM flags. */
  real: string;
}

const KINDS: Record<string, string> = {
  "app-aot-elf": "elf",
  "app-aot-assembly": "assembly",
  "app-aot-macho-dylib": "macho",
};
const OPTIONS =
  "snapshot_kind elf assembly macho macho_object strip obfuscate save_debugging_info save_obfuscation_map loading_unit_manifest";

/**
 * Checks its arguments as the real one does, then ignores the kernel and writes Sass's snapshot with this
 * target's features. The result proves arguments and packaging. It cannot run, and `--strip` leaves it whole.
 */
export function main(call: Call<GenSnapshotSettings>) {
  record(call);
  const { settings } = call;
  const flags = new Map<string, string>();
  const inputs = call.args.filter((arg) => !arg.startsWith("--"));
  for (const arg of call.args.filter((each) => each.startsWith("--"))) {
    const [name, ...value] = arg.slice(2).split("=");
    flags.set(name.replaceAll("-", "_"), value.join("="));
  }
  if (flags.has("version")) return runReal(settings.real, ["--version"]);
  if (flags.has("help")) {
    const { usage, vmFlags } = help(settings);
    process.stderr.write(usage);
    if (flags.has("verbose")) process.stdout.write(vmFlags);
    return;
  }

  const known = new Set([...OPTIONS.split(" "), ...(help(settings).vmFlags.match(/^\w+(?=: )/gm) ?? [])]);
  const isKnown = (name: string) =>
    (known.has(name) || known.has(name.replace(/^no_/, ""))) &&
    (settings.route === "macho" || !name.includes("macho"));
  const unknown = [...flags.keys()].filter((name) => !isKnown(name));
  if (unknown.length > 0) fail(`Setting VM flags failed: Unrecognized flags: ${unknown.join(", ")}`, 255);

  const kind = KINDS[flags.get("snapshot_kind") ?? ""] ?? fail("Unrecognized value for snapshot_kind", 255);
  const output =
    flags.get(kind) ||
    fail(`Building an AOT snapshot requires specifying an output file for --${kind}.`, 255);
  if (inputs.length !== 1 || !existsSync(inputs[0])) fail(`Unable to read file: ${inputs.join(" ")}`, 255);
  if (readFileSync(inputs[0]).readUInt32BE(0) !== 0x90abcdef)
    fail("Can't load Kernel binary: Invalid magic.", 254);
  write(settings, kind, output, flags);
}

function write(settings: GenSnapshotSettings, kind: string, output: string, flags: Map<string, string>) {
  const { file, format, blobs } = replayed(settings, flags.has("dwarf_stack_traces"));
  const apple = {
    platform: settings.os,
    installName: flags.get("macho_install_name") ?? basename(output),
    minimumOs: flags.get("macho_min_os_version") ?? "13.0",
    rpaths: flags.get("macho_rpath")?.split(",") ?? [],
    encryptable:
      (settings.os === "ios" && !flags.has("no_macho_encryptable")) || flags.has("macho_encryptable"),
  };
  if (kind === "assembly") writeFileSync(output, assemblyOf(blobs, settings));
  else if (kind !== format || settings.layout === "four-symbol")
    linkAssembly(blobs, settings, kind, output, apple);
  else writeFileSync(output, kind === "macho" ? withLoadCommands(file, apple) : file);

  const extras = {
    macho_object: emptyObject(settings.cpu),
    save_debugging_info: file,
    save_obfuscation_map: "[]",
  };
  for (const [flag, content] of Object.entries(extras)) {
    const path = flags.get(flag);
    if (path) writeFileSync(path, content);
  }
}

function help({ real, route, os, cpu }: GenSnapshotSettings) {
  let { stdout, stderr } = spawnSync(real, ["--help", "--verbose"], { encoding: "utf8" });
  if (os === "ios" || os === "macos") {
    stdout += "macho_min_os_version: (null) (The minimum OS version)\nmacho_rpath: (null) (Run paths)\n";
  }
  if (cpu === "arm") {
    stdout +=
      "sim_use_hardfp: true (Use the hardfp ABI.)\nuse_integer_division: true (Use integer division)\n";
  }
  const forRoute = (text: string) => (route === "macho" ? text : text.replace(/^.*mach-?o.*\n/gim, ""));
  return { usage: forRoute(stderr), vmFlags: forRoute(stdout) };
}
