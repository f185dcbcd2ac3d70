import type { Command } from "commander";
import { resourcePath } from "../../toolchain/installation.ts";

export function register(program: Command): void {
  program
    .command("frontend-server")
    .description("stand in for Dart's frontend_server, with the project's transforms")
    .argument("[args...]", "frontend_server's own arguments")
    .option("--starter-path", "print the value for flutter's --frontend-server-starter-path")
    .allowUnknownOption()
    .passThroughOptions()
    .action(async (args: string[], { starterPath }: { starterPath?: boolean }) => {
      if (starterPath) process.stdout.write(`${resourcePath("frontend_server_starter.dart")}\n`);
      else process.exitCode = await (await import("../frontend-server/serve.ts")).serve(args);
    });
}
