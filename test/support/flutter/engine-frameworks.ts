import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { CPUS, PLATFORMS, words } from "./macho-words.ts";

// The engines hold no code. They are well-formed libraries that can be thinned, copied and signed.

const PAGE = 0x4000;
type Cpu = keyof typeof CPUS;
type Platform = keyof typeof PLATFORMS;

const padded = (text: string, size: number) => Buffer.from(text.padEnd(size, "\0"));

function segment(name: string, offset: number, size: number, protection: number) {
  const place = words(offset, 0, PAGE, 0, offset, 0, size, 0, protection, protection, 0, 0);
  return Buffer.concat([words(0x19, 72), padded(name, 16), place]);
}

function thinLibrary(cpu: Cpu, platform: Platform, installName: string) {
  const name = padded(installName, (installName.length + 8) & ~7);
  const commands = [
    segment("__TEXT", 0, PAGE, 5),
    segment("__LINKEDIT", PAGE, 0, 1),
    Buffer.concat([words(0xd, 24 + name.length, 24, 0, 0, 0), name]),
    words(0x32, 24, PLATFORMS[platform], 13 << 16, 13 << 16, 0),
  ];
  const body = Buffer.concat(commands);
  return Buffer.concat(
    [words(0xfeedfacf, ...CPUS[cpu], 6, commands.length, body.length, 0x85, 0), body],
    PAGE,
  );
}

function fatLibrary(cpus: Cpu[], platform: Platform, installName: string) {
  const table = cpus.flatMap((cpu, index) => [...CPUS[cpu], PAGE * (index + 1), PAGE, 14]);
  const header = Buffer.concat([words(0xcafebabe, cpus.length, ...table).swap32()], PAGE);
  return Buffer.concat([header, ...cpus.map((cpu) => thinLibrary(cpu, platform, installName))]);
}

function write(path: string, content: string | Buffer, mode = 0o644) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode });
}

const plist = (name: string, buildMode: string) =>
  `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0"><dict>
<key>CFBundleExecutable</key><string>${name}</string>
<key>BuildMode</key><string>${buildMode}</string>
</dict></plist>
`;

function writeFramework(slice: string, cpus: Cpu[], platform: Platform, buildMode: string) {
  const macos = platform === "macos";
  const name = macos ? "FlutterMacOS" : "Flutter";
  const framework = join(slice, `${name}.framework`);
  const version = macos ? "Versions/A/" : "";
  const binary = fatLibrary(cpus, platform, `@rpath/${name}.framework/${version}${name}`);
  write(join(framework, version, name), binary, 0o755);
  write(join(framework, version, macos ? "Resources" : "", "Info.plist"), plist(name, buildMode));
  write(join(framework, version, "Headers", `${name}.h`), "");
  write(join(framework, version, "Modules/module.modulemap"), "");
  if (macos) {
    symlinkSync("A", join(framework, "Versions/Current"));
    for (const entry of [name, "Resources", "Headers", "Modules"]) {
      symlinkSync(`Versions/Current/${entry}`, join(framework, entry));
    }
  }
  if (buildMode === "release" && platform !== "simulator") {
    write(join(slice, "dSYMs", `${name}.framework.dSYM/Contents/Resources/DWARF`, name), binary);
  }
}

/** Fills Flutter's `artifacts/engine` with the iOS and macOS engines of every mode. */
export function writeEngineFrameworks(engine: string) {
  for (const mode of ["debug", "profile", "release"]) {
    const suffix = mode === "debug" ? "" : `-${mode}`;
    const ios = join(engine, `ios${suffix}`, "Flutter.xcframework");
    writeFramework(join(ios, "ios-arm64"), ["arm64"], "ios", mode);
    writeFramework(join(ios, "ios-arm64_x86_64-simulator"), ["x86_64", "arm64"], "simulator", "debug");
    const macos = join(engine, `darwin-x64${suffix}`, "FlutterMacOS.xcframework");
    writeFramework(join(macos, "macos-arm64_x86_64"), ["x86_64", "arm64"], "macos", mode);
  }
}
