import { spawn, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import type { FlutterCommand } from "./flutter-options.ts";
import { fail } from "./stand-in.ts";

const md5 = (data: string | Buffer) => createHash("md5").update(data).digest("hex");
const sdkRoot = (root: string) => join(root, "bin/cache/artifacts/engine/common/flutter_patched_sdk/");
const dart = (root: string, name: string) => join(root, "bin/cache/dart-sdk/bin", name);

/** The real compiler or a starter, for a debug kernel. */
function compiler(root: string, starter: string | undefined, defines: string[], files: string[]) {
  const packages = resolve(".dart_tool/package_config.json");
  if (!existsSync(packages)) fail(`${packages} does not exist.`);
  const snapshot = dart(root, "snapshots/frontend_server_aot.dart.snapshot");
  const args = [
    ...[starter || snapshot, "--sdk-root", sdkRoot(root), "--target=flutter", "--incremental"],
    ...[...defines.map((define) => `-D${define}`), "--packages", packages, ...files],
  ];
  return [dart(root, starter ? "dart" : "dartaotruntime"), args] as const;
}

/**
 * The kernel step of `flutter assemble`. It has a folder for each set of defines, and runs only if a file of its
 * last depfile has changed or is missing.
 */
export function assemble(root: string, command: FlutterCommand) {
  const settings = Object.fromEntries(command.all("define").map((text) => text.split(/=(.*)/s)));
  const defines = (command.last("DartDefines") ?? "").split(",").filter(Boolean).map(atob);
  const folder = resolve(".dart_tool/flutter_build", md5(JSON.stringify([settings, defines])));
  const [kernel, depfile, record] = ["app.dill", "app.d", "hashes"].map((name) => join(folder, name));
  const inputs = () => readFileSync(depfile, "utf8").split(": ")[1].trim().split(" ");
  const hashes = () =>
    String(inputs().map((file) => (existsSync(file) ? md5(readFileSync(file)) : Math.random())));
  if (!existsSync(record) || readFileSync(record, "utf8") !== hashes()) {
    mkdirSync(folder, { recursive: true });
    const files = ["--output-dill", kernel, "--initialize-from-dill", kernel, "--depfile", depfile];
    const entry = resolve(settings.TargetFile || "lib/main.dart");
    const { status, stdout, stderr } = spawnSync(
      ...compiler(root, settings.FrontendServerStarterPath, defines, [...files, entry]),
    );
    if (status !== 0) fail(`${stdout}${stderr}`);
    writeFileSync(record, hashes());
    console.log("Compiled the kernel.");
  }
  const output = join(command.last("output"), "flutter_assets/kernel_blob.bin");
  cpSync(kernel, output);
  const listed = inputs().filter((file) => !file.includes(".dart_tool"));
  if (command.has("depfile")) writeFileSync(command.last("depfile"), `${output}: ${listed.join(" ")}`);
}

/**
 * The compiler of `flutter test`, which starts from a copy of its last output that is named by the defines alone.
 * Gives a kernel that Dart's VM can run, unless there are errors.
 */
export async function compileListener(root: string, command: FlutterCommand, listener: string) {
  const defines = command.all("dart-define");
  const prefix = defines.length > 0 ? `${md5(defines.join(""))}.` : "";
  const [state, output] = [resolve("build/test_cache", `${prefix}cache.dill.track.dill`), `${listener}.dill`];
  const files = ["--output-dill", output, "--initialize-from-dill", state];
  const server = spawn(...compiler(root, command.last("frontend-server-starter-path"), defines, files), {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const ended = once(server, "exit");
  server.stdin.write(`compile ${pathToFileURL(listener)}\n`);
  let reply = "";
  for await (const line of createInterface(server.stdout)) {
    reply += `${line}\n`;
    if (line.includes(` ${output} `)) break;
  }
  const isCompiled = reply.endsWith(` ${output} 0\n`);
  if (isCompiled) cpSync(output, state);
  else process.stderr.write(reply);
  server.kill();
  await ended;
  if (!isCompiled) return undefined;
  const parts = [`${sdkRoot(root)}platform_strong.dill`, output].map((file) => readFileSync(file));
  writeFileSync(output, Buffer.concat(parts));
  return output;
}
