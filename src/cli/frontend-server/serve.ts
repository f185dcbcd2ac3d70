import { InterruptedError } from "../../contract/failure.ts";
import { UsageError } from "../../diagnostics/diagnostic.ts";
import { FrontendArguments } from "../../toolchain/frontend-server/arguments.ts";
import { renderReply } from "../../toolchain/frontend-server/replies.ts";
import { commandLine } from "../../toolchain/process.ts";
import { RunningProgram } from "../../toolchain/running-program.ts";
import { interruptible } from "../interrupt.ts";
import { reserveStdout } from "../render/stdout.ts";
import { openProject } from "./project.ts";
import { COMPILE_ERROR, CompilerProxy } from "./proxy.ts";
import { serveResident } from "./resident.ts";

/** With any of these, there is no one kernel file of the whole program to transform. */
const BYPASSING = [
  "binary-protocol-address",
  "resident-info-file-name",
  "split-output-by-packages",
  "minimal-kernel",
  "from-dill",
  "train",
];

/** Acts as `frontend_server` would with these arguments, and gives its exit status. */
export function serve(argv: readonly string[]): Promise<number> {
  reserveStdout();
  const args = FrontendArguments.parse(argv);
  const bypass =
    args.value("target") === "dartdevc" ? "target=dartdevc" : BYPASSING.find((name) => args.has(name));
  return interruptible(async (signal) => {
    try {
      if (bypass || args.has("native-assets-only")) return await handOver(argv, args, bypass, signal);
      if (args.entry !== undefined) return await compileOnce(args, args.entry, signal);
      await serveResident(args, signal);
      signal.throwIfAborted();
      return 0;
    } catch (error) {
      // Flutter ends its compiler with a signal, and shows whatever that prints as an error.
      if (signal.reason instanceof InterruptedError) return 130;
      throw signal.reason ?? error;
    }
  });
}

async function compileOnce(args: FrontendArguments, entry: string, signal: AbortSignal): Promise<number> {
  const session = await openProject(args, entry);
  try {
    const reply = await (await CompilerProxy.create(session, args, entry)).compileOnce(entry, signal);
    reserveStdout()(renderReply(reply));
    return reply.output?.errors === 0 ? 0 : COMPILE_ERROR;
  } finally {
    await session.close();
  }
}

/** Leaves the job to the real compiler, unless that would lose a transform. */
async function handOver(
  argv: readonly string[],
  args: FrontendArguments,
  bypass: string | undefined,
  signal: AbortSignal,
): Promise<number> {
  const session = await openProject(args, args.entry);
  const { transforms, sdks } = session.build;
  await session.close();
  if (bypass && transforms.length > 0) {
    throw new UsageError({
      code: "frontend-server-unsupported",
      message: `With --${bypass}, the output would lack the work of: ${transforms.map(({ plugin }) => plugin).join(", ")}.`,
      hint: "Transforms apply to kernel for the Dart VM, not to the web. Leave out --frontend-server-starter-path for this build.",
    });
  }
  const compiler = new RunningProgram(
    commandLine({ ...sdks.dart.frontendServer, launchArgs: [], args: argv }),
    "inherit",
  );
  signal.addEventListener("abort", () => compiler.stop("SIGTERM"));
  return compiler.ended;
}
