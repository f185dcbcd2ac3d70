import { Argument, type Command } from "commander";
import { BuildFailure } from "../../builds.ts";
import { MODES, type Mode } from "../../targets/target.ts";
import { interruptible } from "../interrupt.ts";
import { printProblem } from "../render/diagnostic.ts";

/** Flutter's tool calls these in a build for the web, so they are not for users. */
export function register(program: Command): void {
  program
    .command("web-compiler", { hidden: true })
    .argument("[args...]", "the arguments of dart")
    .helpOption(false)
    .allowUnknownOption()
    .passThroughOptions()
    .action(async (args: string[]) => {
      const { compileForWeb } = await import("../../flutter/web/compiler.ts");
      process.exitCode = await interruptible((signal) => compileForWeb(args, signal)).catch((error) => {
        if (error instanceof BuildFailure) for (const each of error.result.diagnostics) printProblem(each);
        throw error;
      });
    });
  // Wired apps hold a copy of `resources/wiring/guard.dart`, so its call must keep working in every release.
  program
    .command("web-guard", { hidden: true })
    .addArgument(new Argument("<mode>").choices(MODES))
    .action(async (mode: Mode) => {
      const { guardWebBuild } = await import("../../flutter/web/guard.ts");
      await guardWebBuild(process.cwd(), mode);
    });
}
