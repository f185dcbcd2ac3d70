import type { Command } from "commander";
import { installDartSdk } from "../../dart/sdk/install.ts";
import { addOutputFlags, type OutputFlags } from "../build-flags.ts";
import { interruptible } from "../interrupt.ts";
import { printJson } from "../render/json.ts";

export function register(program: Command): void {
  const command = program
    .command("sdk")
    .description("install a Dart SDK")
    .command("install")
    .description("put a Dart SDK in your cache folder, for builds that find no other")
    .argument("[version]", "a stable release (default: the latest)");
  addOutputFlags(command).action(install);
}

async function install(named: string | undefined, { json }: OutputFlags): Promise<void> {
  const onStart = (version: string, source: string): void =>
    void process.stderr.write(`Installing Dart ${version} from ${source}\n`);
  const { version, root, installed } = await interruptible((signal) =>
    installDartSdk({ version: named, env: process.env, signal, onStart }),
  );
  if (json) printJson({ ok: true, version, root, installed });
  else process.stdout.write(`Dart ${version} is ${installed ? "now" : "already"} in ${root}\n`);
}
