import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { flutterTest } from "./flutter-test.ts";
import { type Call, fail, record, runReal } from "./stand-in.ts";

const GLOBAL_FLAGS = ["--suppress-analytics", "--no-version-check", "--no-color", "--verbose"];
const PUB_FLAGS = ["--offline", "--no-example", "--enforce-lockfile"];

/** `flutter pub get`, which is the real pub, kept offline; and a `flutter gen-l10n` for plain messages. */
export function main(call: Call) {
  record(call);
  const [command, ...rest] = call.args.filter((arg) => !GLOBAL_FLAGS.includes(arg));
  if (command === "pub" && rest[0] === "get") pubGet(call.root, rest.slice(1));
  else if (command === "test") flutterTest(call.root, rest);
  else if (command === "gen-l10n" && rest.length === 0) generateLocalizations();
  else fail(`Could not find a command or option in "${call.args.join(" ")}".`, 64);
}

function pubGet(root: string, flags: string[]) {
  for (const flag of flags) {
    if (!PUB_FLAGS.includes(flag)) fail(`Could not find an option named "${flag}".`, 64);
  }
  const args = ["--suppress-analytics", "pub", "get", ...new Set(["--offline", ...flags])];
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
