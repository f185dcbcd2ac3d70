import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { assemble } from "./flutter-compile.ts";
import { type FlutterCommand, parseFlutter } from "./flutter-options.ts";
import { flutterTest } from "./flutter-test.ts";
import { buildWeb } from "./flutter-web.ts";
import { type Call, fail, record, runReal } from "./stand-in.ts";

/**
 * `pub get` is the real pub, kept offline, and `gen-l10n` knows plain messages. `assemble`, `test` and `build web`
 * run the real compilers. The commands that need a device or a native build only print what would reach their compiler.
 */
export function main(call: Call) {
  record(call);
  const command = parseFlutter(call.args);
  if (command.has("obfuscate") && !command.has("split-debug-info"))
    fail('"--obfuscate" can only be used in combination with "--split-debug-info"');
  if (command.has("help")) console.log(`Usage: flutter ${command.name}`);
  else if (command.name === "pub get") pubGet(call.root, command);
  else if (command.name === "gen-l10n") generateLocalizations();
  else if (command.name === "assemble") assemble(call.root, command);
  else if (command.name === "build web") buildWeb(call.root, command);
  else if (command.name === "test") void flutterTest(call.root, command);
  else console.log(JSON.stringify({ starter: starterOf(command), defines: command.all("dart-define") }));
}

/** Each platform's build takes the starter in one way only. */
function starterOf(command: FlutterCommand) {
  if (command.name === "run") return command.last("frontend-server-starter-path");
  const platform = command.name === "drive" ? command.last("device-id") : command.name.split(" ")[1];
  if (["ios", "ipa", "macos"].includes(platform))
    return process.env.FLUTTER_XCODE_FRONTEND_SERVER_STARTER_PATH;
  if (["linux", "windows"].includes(platform)) return process.env.FRONTEND_SERVER_STARTER_PATH;
  if (!["apk", "appbundle", "aar", "emulator"].includes(platform)) return undefined;
  const properties = command.all("android-project-arg").map((text) => text.split(/=(.*)/s));
  return Object.fromEntries(properties)["frontend-server-starter-path"];
}

function pubGet(root: string, command: FlutterCommand) {
  const flags = ["no-example", "enforce-lockfile"].filter(command.has).map((name) => `--${name}`);
  const args = ["--suppress-analytics", "pub", "get", "--offline", ...flags];
  runReal(join(root, "bin/cache/dart-sdk/bin/dart"), args, { ...process.env, FLUTTER_ROOT: root });
}

function generateLocalizations() {
  const yaml = (path: string) => (existsSync(path) && parse(readFileSync(path, "utf8"))) || {};
  if (yaml("pubspec.yaml").flutter?.generate !== true) {
    fail("Attempted to generate localizations code without having the flutter: generate flag turned on.");
  }
  const options = yaml("l10n.yaml");
  const arbDir = options["arb-dir"] ?? "lib/l10n";
  const outputDir = options["output-dir"] ?? arbDir;
  const output = options["output-localization-file"] ?? "app_localizations.dart";
  const template = options["template-arb-file"] ?? "app_en.arb";
  if (!existsSync(join(arbDir, template))) fail(`The 'template-arb-file', ${template}, does not exist.`);

  mkdirSync(outputDir, { recursive: true });
  let exports = "";
  for (const name of readdirSync(arbDir).filter((file) => file.endsWith(".arb"))) {
    const locale = name.replace(/^.*_|\.arb$/g, "");
    const file = output.replace(/\.dart$/, `_${locale}.dart`);
    const messages = JSON.stringify(messagesOf(join(arbDir, name)));
    writeFileSync(join(outputDir, file), `const ${locale}Messages = ${messages};\n`);
    exports += `export '${file}';\n`;
  }
  writeFileSync(join(outputDir, output), exports);
}

function messagesOf(path: string) {
  try {
    return JSON.parse(readFileSync(path, "utf8"));
  } catch (error) {
    fail(`The arb file ${path} has the following formatting issue: ${error}`);
  }
}
