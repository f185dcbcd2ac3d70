import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parse } from "yaml";
import type { FlutterCommand } from "./flutter-options.ts";
import { fail } from "./stand-in.ts";

const md5 = (data: string | Buffer) => createHash("md5").update(data).digest("hex");
const lines = (file: string) => readFileSync(file, "utf8").split("\n");

/**
 * `flutter build web`, with the real compilers and the arguments that Flutter 3.44 gives them. As there, a local web
 * SDK implies a local CanvasKit, a step runs only if one of its inputs has changed, and a tool that succeeds is not heard.
 */
export function buildWeb(root: string, command: FlutterCommand) {
  const pubspec = parse(readFileSync("pubspec.yaml", "utf8"));
  const { dart, kernels } = artifacts(root, command.last("local-web-sdk"));
  const isLocal = command.has("local-web-sdk") || command.has("no-web-resources-cdn");
  const { engineRevision } = JSON.parse(readFileSync(join(root, "bin/cache/flutter.version.json"), "utf8"));
  const mode = ["debug", "profile"].find(command.has) ?? "release";
  const site = resolve(command.last("output") ?? "build/web");
  const target = relative("lib", command.last("target") ?? "lib/main.dart");
  const defines = [...command.all("dart-define")];
  if (!isLocal && !defines.some((define) => define.startsWith("FLUTTER_WEB_CANVASKIT_URL=")))
    defines.push(`FLUTTER_WEB_CANVASKIT_URL=https://www.gstatic.com/flutter-canvaskit/${engineRevision}/`);

  const folder = resolve(".dart_tool/flutter_build", md5(JSON.stringify([mode, site, target, defines])));
  const at = (name: string) => join(folder, name);
  for (const dir of [folder, site]) mkdirSync(dir, { recursive: true });
  writeFileSync(
    at("main.dart"),
    `import 'dart:ui_web' as ui_web;\n\nimport 'package:${pubspec.name}/${target}' as entrypoint;\n\n` +
      "Future<void> main() => ui_web.bootstrapEngine(runApp: entrypoint.main);\n",
  );
  const step = (name: string, action: () => string[]) => {
    const hashes = (files: string[]) =>
      JSON.stringify(files.map((file) => [file, existsSync(file) ? md5(readFileSync(file)) : Math.random()]));
    const stamp = at(`${name}.stamp`);
    const last = existsSync(stamp) && readFileSync(stamp, "utf8");
    if (last && last === hashes(JSON.parse(last).map(([file]) => file))) return;
    writeFileSync(stamp, hashes(action()));
    console.log(`Ran ${name}.`);
  };

  const packages = `--packages=${resolve(".dart_tool/package_config.json")}`;
  const shared = (format: string, levels: Record<string, number>) => [
    ...(mode === "debug" ? [] : [`-Ddart.vm.${mode === "release" ? "product" : "profile"}=true`]),
    ...defines.map((define) => `-D${define}`),
    "--no-source-maps",
    `-O${command.last("optimization-level") ?? levels[mode]}`,
    command.has(`minify-${format}`) || mode === "release" ? "--minify" : "--no-minify",
  ];
  step("dart2js", () => {
    const js = ["compile", "js", `--platform-binaries=${kernels}`, "--invoker=flutter_tool"];
    js.push(...shared("js", { debug: 1, profile: 4, release: 4 }));
    run(dart, [...js, "-o", at("app.dill"), packages, "--cfe-only", at("main.dart")]);
    run(dart, [...js, "-o", at("main.dart.js"), at("app.dill")]);
    return lines(at("app.dill.deps")).flatMap((uri) => (uri.startsWith("file:") ? fileURLToPath(uri) : []));
  });
  const isDryRun = !command.has("wasm");
  if (!isDryRun || !command.has("no-wasm-dry-run")) {
    step("dart2wasm", () => {
      const extra = [
        `--platform=${join(kernels, "dart2wasm_platform.dill")}`,
        `--depfile=${at("dart2wasm.d")}`,
        ...(isDryRun ? ["--dry-run"] : []),
      ].map((option) => `--extra-compiler-option=${option}`);
      const options = [packages, ...extra, ...shared("wasm", { debug: 0, profile: 2, release: 2 })];
      run(dart, ["compile", "wasm", ...options, "-o", at("main.dart.wasm"), at("main.dart")]);
      return isDryRun ? [] : lines(at("dart2wasm.d"))[0].split(": ")[1].split(" ");
    });
  }

  const config = { engineRevision, builds: [], ...(isLocal && { useLocalCanvasKit: true }) };
  const bootstrap = `_flutter.buildConfig = ${JSON.stringify(config)};\n`;
  writeFileSync(join(site, "flutter_bootstrap.js"), bootstrap);
  const page = readFileSync("web/index.html", "utf8");
  const webDefines = Object.fromEntries(command.all("web-define").map((pair) => pair.split("=")));
  const values = { ...webDefines, flutter_bootstrap_js: bootstrap };
  writeFileSync(
    join(site, "index.html"),
    page.replace(/{{(\w+)}}/g, (all, key) => values[key] ?? all),
  );
  const code = readdirSync(folder).filter((name) => /^main\.dart\.(js|wasm|mjs)$/.test(name));
  const copied = readdirSync("web").filter((name) => name !== "index.html");
  const inputs = [...code.map(at), ...copied.map((name) => join("web", name))];
  const outputs = inputs.map((path) => join(site, basename(path)));
  step("bundle", () => {
    for (const path of inputs) cpSync(path, join(site, basename(path)));
    return ["pubspec.yaml", ...inputs, ...outputs, ...copyAssets(root, join(site, "assets"), mode, "web")];
  });
  writeFileSync(at("outputs.json"), JSON.stringify(outputs));
  writeFileSync(join(site, ".last_build_id"), basename(folder));
}

function artifacts(root: string, local: string | undefined) {
  if (local === undefined)
    return { dart: join(root, "bin/dart"), kernels: join(root, "bin/cache/flutter_web_sdk/kernel") };
  const src = dirname(dirname(local));
  if (!existsSync(local) || basename(dirname(local)) !== "out" || basename(src) !== "src")
    fail("Unable to detect local Flutter engine src directory.", 2);
  const host = process.platform === "darwin" ? "macos-x64" : `linux-${process.arch}`;
  return {
    dart: join(src, "flutter/prebuilts", host, "dart-sdk/bin/dart"),
    kernels: join(local, "flutter_web_sdk/kernel"),
  };
}

/**
 * Gives the inputs. A folder of assets adds one that is missing, so that the step runs every time. Tests get the assets
 * of every platform, and those of dev dependencies, which replace the app's.
 */
export function copyAssets(root: string, output: string, mode: string, platform: "web" | "tester"): string[] {
  const pubspecIn = (folder: string) => parse(readFileSync(join(folder, "pubspec.yaml"), "utf8"));
  const devFolders = Object.values(pubspecIn(".").dev_dependencies ?? {}).flatMap(
    (each) => Object(each).path ?? [],
  );
  const assets = new Map();
  const inputs: string[] = [];
  for (const folder of [".", ...(platform === "tester" ? devFolders : [])]) {
    for (const entry of pubspecIn(folder).flutter?.assets ?? []) {
      const { path = entry, platforms = [platform], transformers = [] } = entry;
      const isFolder = path.endsWith("/");
      if (isFolder) inputs.push("DOES_NOT_EXIST");
      if (platform !== "tester" && !platforms.includes(platform)) continue;
      const paths = isFolder ? readdirSync(join(folder, path)).map((name) => path + name) : [path];
      const prefix = folder === "." ? "" : `packages/${pubspecIn(folder).name}/`;
      for (const each of paths) {
        const inPackage = packageFile(each);
        const file = inPackage ?? resolve(folder, each);
        if (statSync(file).isFile()) assets.set(inPackage ? each : prefix + each, { file, transformers });
      }
    }
  }
  for (const [key, { file, transformers }] of assets) {
    const copy = join(output, key);
    mkdirSync(dirname(copy), { recursive: true });
    if (transformers.length === 0) cpSync(file, copy);
    for (const transformer of transformers) {
      const args = ["run", transformer.package, `--input=${file}`, `--output=${copy}`];
      run(join(root, "bin/dart"), args, { FLUTTER_BUILD_MODE: mode });
    }
    if (!existsSync(copy)) fail(`The transformer of ${key} did not produce an output file.`);
    inputs.push(file);
  }
  return inputs;
}

/** `packages/<name>/<path>` is a file in that package's `lib`. */
function packageFile(path: string) {
  const [first, name, ...rest] = path.split("/");
  if (first !== "packages") return undefined;
  const config = pathToFileURL(".dart_tool/package_config.json");
  const { rootUri } = JSON.parse(readFileSync(config, "utf8")).packages.find((each) => each.name === name);
  return join(fileURLToPath(new URL(rootUri, config)), "lib", ...rest);
}

function run(program: string, args: string[], env = {}) {
  const { status, stdout, stderr, error } = spawnSync(program, args, { env: { ...process.env, ...env } });
  if (status !== 0) fail(`${error ?? `${stdout}${stderr}`}\nFailed to compile application for the Web.`);
}
