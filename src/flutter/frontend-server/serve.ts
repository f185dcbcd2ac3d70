import type { Build } from "../../core/build.ts";
import { buildOnce } from "../../core/builder.ts";
import { defineArgs } from "../../dart/compiler/frontend-args.ts";
import { FrontendArguments, renderReply } from "../../plugins/frontend/index.ts";
import { registry } from "../../plugins/registry.ts";
import { UsageError } from "../../system/diagnostics/diagnostic.ts";
import { DEPFILE } from "../../system/files/depfile.ts";
import { checkDestination, type OutputKind } from "../../system/files/destination.ts";
import { RunningProgram } from "../../system/processes/running-program.ts";
import { commandLine } from "../../system/processes/tool.ts";
import { accepts, DEBUG_WEB } from "../app-config.ts";
import type { Caller } from "./caller.ts";
import { checkSettings } from "./check-settings.ts";
import { builderOptions } from "./options.ts";
import { CompilerProxy } from "./proxy.ts";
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

/** The compiler's status for a program with errors. */
const COMPILE_ERROR = 254;

/** A `.dill` name is enough, so that a damaged kernel does not block every later build. */
const KERNEL: OutputKind = {
  name: "a kernel file",
  matches: (head, path) => head.startsWith("\x90\xab\xcd\xef") || path.endsWith(".dill"),
};
const RECORDED_USES: OutputKind = {
  name: "a list of recorded uses",
  matches: (head, path) => head.startsWith("{") || path.endsWith(".json"),
};
const OUTPUTS = {
  "recorded-uses": RECORDED_USES,
  "output-dill": KERNEL,
  "output-incremental-dill": KERNEL,
  depfile: DEPFILE,
};

/** Acts as `frontend_server` would with these arguments, and gives its exit status. */
export async function serve(argv: readonly string[], caller: Caller): Promise<number> {
  const args = FrontendArguments.parse(argv);
  const bypass =
    args.value("target") === "dartdevc" ? "target=dartdevc" : BYPASSING.find((name) => args.has(name));
  if (bypass || args.has("native-assets-only")) return handOver(argv, args, bypass, caller.signal);
  for (const [option, kind] of Object.entries(OUTPUTS)) {
    for (const path of args.values(option)) checkDestination(path, kind);
  }
  if (args.entry !== undefined) return compileOnce(args, args.entry, caller);
  await serveResident(args, caller);
  caller.signal.throwIfAborted();
  return 0;
}

async function compileOnce(args: FrontendArguments, entry: string, caller: Caller): Promise<number> {
  await checkSettings(args, builderOptions(args, entry));
  const proxy = new CompilerProxy(args, entry, false, caller);
  try {
    const reply = await proxy.compile({ entry });
    caller.answer(renderReply(reply));
    return reply.output?.errors === 0 ? 0 : COMPILE_ERROR;
  } finally {
    await proxy.builder.close();
  }
}

/** Leaves the job to the real compiler, unless that would lose a transform. */
async function handOver(
  argv: readonly string[],
  args: FrontendArguments,
  bypass: string | undefined,
  signal: AbortSignal,
): Promise<number> {
  const options = builderOptions(args, args.entry);
  let prepared!: Build;
  await buildOnce({ ...options, signal }, registry, {
    takeOver: async (build) => {
      prepared = build;
    },
  });
  const { transforms, sdks, defines, options: resolved } = prepared;
  const isWeb = args.value("target") === "dartdevc";
  if (bypass && transforms.length > 0 && !(isWeb && accepts({ options: resolved }, DEBUG_WEB))) {
    throw new UsageError({
      code: "frontend-server-unsupported",
      message: `With --${bypass}, the output would lack the work of: ${transforms.map(({ plugin }) => plugin).join(", ")}.`,
      hint: isWeb
        ? `${DEBUG_WEB.remedy} To go on without them, put allowUntransformed: ["web"] in the config.`
        : "Transforms need one kernel file of the whole program. Leave that option out.",
    });
  }
  const added = Object.entries(defines).filter(([key, value]) => args.defines[key] !== value);
  const all = [...argv, ...added.flatMap(([key, value]) => defineArgs(key, value))];
  const compiler = new RunningProgram(
    commandLine({ ...sdks.dart.frontendServer, launchArgs: [], args: all }),
    "inherit",
  );
  signal.addEventListener("abort", () => compiler.stop("SIGTERM"));
  return compiler.ended;
}
