import { Command, CommanderError } from "commander";
import { toBuildError } from "../core/failure.ts";
import { BuildFailure } from "../core/result.ts";
import { type BuildError, UsageError } from "../system/diagnostics/diagnostic.ts";
import { version } from "../system/installation.ts";
import { commands } from "./commands.ts";
import { examplesOf } from "./examples.ts";
import { printDiagnostic } from "./render/diagnostic.ts";
import { printJson } from "./render/json.ts";
import { muteStatus } from "./render/status.ts";
import { flushOutput, reserveStdout } from "./render/stdout.ts";

/** Runs one command and ends the process, even if a plugin has left a timer or a socket open. */
export async function main(argv: readonly string[]): Promise<never> {
  for (const stream of [process.stdout, process.stderr]) stream.on("error", ignoreClosedPipe);
  const own = argv.includes("--") ? argv.slice(0, argv.indexOf("--")) : argv;
  if (own.includes("--json")) reserveStdout();
  try {
    await (await createProgram(argv[0])).parseAsync(argv, { from: "user" });
  } catch (cause) {
    if (!(cause instanceof CommanderError && cause.exitCode === 0)) reportFailure(cause, own);
  }
  await flushOutput();
  process.exit();
}

async function createProgram(name: string | undefined): Promise<Command> {
  const program = new Command("dart-build")
    .description("A plugin-based build system for Dart and Flutter.")
    .version(version)
    .enablePositionalOptions()
    .exitOverride()
    .addHelpText("afterAll", ({ command }) => examplesOf(namesOf(command).join(" ")))
    .hook("preAction", (_, command) => void (command.opts().quiet && muteStatus()))
    .configureOutput({ outputError: () => undefined });
  const named = name !== undefined && Object.hasOwn(commands, name) ? commands[name] : undefined;
  for (const load of named ? [named] : new Set(Object.values(commands))) (await load()).register(program);
  return program;
}

function namesOf(command: Command): string[] {
  return command.parent ? [...namesOf(command.parent), command.name()] : [];
}

function reportFailure(cause: unknown, own: readonly string[]): void {
  const error = cause instanceof CommanderError ? usageError(cause) : toBuildError(cause);
  process.exitCode = error.exitCode;
  // A build's reporter has shown its diagnostics as they came.
  if (!(error instanceof BuildFailure)) printDiagnostic(error.diagnostic, own.includes("--verbose"));
  if (!own.includes("--json")) return;
  printJson(
    error instanceof BuildFailure
      ? error.result
      : { ok: false, targets: [], steps: [], diagnostics: [error.diagnostic] },
  );
}

function usageError(error: CommanderError): BuildError {
  const [message = "", suggestion] = error.message
    .replace(/^error: /, "")
    // The value of a misspelt option may be a secret, as in --defne=KEY=value.
    .replace(/^(unknown option '[^=]*=).*'/s, "$1...'")
    .split("\n");
  return new UsageError({
    code: "usage",
    message: error.code === "commander.help" ? "No command was given." : message,
    hint:
      suggestion?.replace(/^\((.*)\)$/, "$1") ??
      '"dart-build --help" lists the commands, and "dart-build <command> --help" their options.',
  });
}

function ignoreClosedPipe(error: NodeJS.ErrnoException): void {
  if (error.code !== "EPIPE") throw error;
}
