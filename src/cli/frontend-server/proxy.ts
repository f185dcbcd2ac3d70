import { appendFileSync, copyFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Diagnostic } from "../../diagnostics/diagnostic.ts";
import { writeAtomically } from "../../files/atomic.ts";
import { hasMain, missingMain } from "../../plugins/vm/main.ts";
import { isFile } from "../../project/paths.ts";
import { defineArgs } from "../../toolchain/frontend-args.ts";
import type { FrontendArguments } from "../../toolchain/frontend-server/arguments.ts";
import { type Reply, readReply } from "../../toolchain/frontend-server/replies.ts";
import { runTool } from "../../toolchain/process.ts";
import { formatDiagnostic } from "../render/diagnostic.ts";
import { colorsFor } from "../render/text.ts";
import type { CompilerState, ResidentSession } from "../run/resident-session.ts";

/** Where the compiler reads and writes its own files. These never reach it as the caller gave them. */
const FILE_OPTIONS = [
  "output-dill",
  "output-incremental-dill",
  "depfile",
  "initialize-from-dill",
  "assume-initialize-from-dill-up-to-date",
];

/** For the whole-program transformations, which must wait until the project's have run. */
const WHOLE_PROGRAM_OPTIONS = [
  ...["aot", "tfa", "rta", "target-os", "tree-shake-write-only-fields", "delete-tostring-package-uri"],
  ...[
    "protobuf-tree-shaker-v2",
    "protobuf-tree-shaker-mixins",
    "keep-class-names-implementing",
    "recorded-uses",
  ],
  ...["dynamic-interface", "dump-detailed-dynamic-interface", "native-assets", "link-platform"],
];

/** The compiler's status for a program with errors. */
export const COMPILE_ERROR = 254;

/** Stands between a caller and the real compiler, which writes to private files. The caller gets transformed copies. */
export class CompilerProxy {
  readonly #platform: string;
  readonly #paths: { readonly whole: string; readonly delta: string; readonly depfile: string };
  #state: CompilerState | undefined;

  static async create(
    session: ResidentSession,
    given: FrontendArguments,
    entry: string,
  ): Promise<CompilerProxy> {
    const { defines } = given;
    const added = Object.entries(session.build.defines).filter(([key, value]) => defines[key] !== value);
    const words = [
      ...given.without(...FILE_OPTIONS).words,
      ...added.flatMap(([key, value]) => defineArgs(key, value)),
    ];
    return new CompilerProxy(session, given, entry, given.replaced(await session.compilerArgs(words)));
  }

  private constructor(
    readonly session: ResidentSession,
    private readonly given: FrontendArguments,
    private readonly entry: string,
    private readonly args: FrontendArguments,
  ) {
    const asPath = (text: string): string => (text.startsWith("file:") ? fileURLToPath(text) : text);
    this.#platform = resolve(
      asPath(args.value("sdk-root") ?? "."),
      asPath(args.value("platform") ?? "platform_strong.dill"),
    );
    this.#paths = {
      whole: session.path("whole.dill"),
      delta: session.path("delta.dill"),
      depfile: session.path("whole.d"),
    };
  }

  /** For the real compiler. It starts from its own last output, since the caller's has been transformed. */
  privateArgs(args: FrontendArguments = this.args): string[] {
    const { whole, delta, depfile } = this.#paths;
    this.#state = args.has("incremental")
      ? this.session.compilerState(args.words, this.#platform)
      : undefined;
    return [
      ...args.words,
      ...["--output-dill", whole, "--output-incremental-dill", delta],
      ...(this.given.has("depfile") ? ["--depfile", depfile] : []),
      ...(this.#state ? ["--initialize-from-dill", this.#state.path] : []),
    ];
  }

  /** Turns the answer to a compile into the caller's: transformed, at its path, and with the plugins' messages. */
  async deliver(reply: Reply): Promise<Reply> {
    return this.#publish(reply, await this.#transformed(reply));
  }

  /** One whole compile in a process of its own, as in batch mode. */
  async compileOnce(entry: string, signal: AbortSignal): Promise<Reply> {
    if (!this.args.has("aot")) return this.deliver(await this.#run([...this.privateArgs(), entry], signal));
    if (this.session.build.transforms.length === 0) {
      const reply = await this.#run([...this.privateArgs(), entry], signal);
      return this.#publish(reply, reply.output && readFileSync(reply.output.path));
    }

    const frontEnd = this.args
      .without(...WHOLE_PROGRAM_OPTIONS)
      .with("--no-link-platform", "--no-support-mirrors", "--incremental", "--no-incremental-serialization");
    const compiled = await this.#run([...this.privateArgs(frontEnd), entry], signal);
    const kernel = compiled.output?.errors === 0 ? await this.#transformed(compiled) : undefined;
    if (!kernel) return this.#publish(compiled, undefined);

    // Kernel files link by concatenation.
    const linked = this.session.path("linked.dill");
    copyFileSync(this.#platform, linked);
    appendFileSync(linked, kernel);
    const optimized = await this.#run(
      [...this.args.words, "--from-dill", linked, "--output-dill", this.#paths.whole, entry],
      signal,
    );
    const reply = {
      ...compiled,
      messages: [...compiled.messages, ...optimized.messages],
      output: optimized.output,
    };
    return this.#publish(reply, optimized.output && readFileSync(optimized.output.path));
  }

  async #run(args: readonly string[], signal: AbortSignal): Promise<Reply> {
    const { stdout, stderr } = await runTool(
      { ...this.session.build.sdks.dart.frontendServer, args, allowFailure: true },
      signal,
    );
    if (stderr) process.stderr.write(`${stderr}\n`);
    return readReply(stdout.split(/\r?\n/).values(), true);
  }

  async #transformed({ output }: Reply): Promise<Uint8Array | undefined> {
    if (!output) return undefined;
    const { session } = this;
    const kernel = readFileSync(output.path);
    const isWhole = output.path === this.#paths.whole;
    if (isWhole && output.errors === 0) {
      this.#state?.save(output.path);
      if (hasMain(kernel) === false)
        session.journal.report({
          ...missingMain("The entry point", session.build.project.entry),
          severity: "error",
        });
    }
    const bytes = await session.transform(kernel, this.#platform, !isWhole);
    // A transform that stumbles over broken code has nothing to add to the compiler's errors.
    if (output.errors > 0) session.journal.take();
    return bytes;
  }

  /** Without a kernel, the caller's file is removed: neither an old nor an untransformed one may pass for the result. */
  #publish(reply: Reply, kernel: Uint8Array | undefined): Reply {
    const diagnostics = this.session.journal.take().filter(({ severity }) => severity !== "info");
    const messages = [...reply.messages, ...diagnostics.flatMap(asLines)];
    const wholePath = this.given.value("output-dill") ?? `${this.entry}.dill`;
    const deltaPath =
      this.given.value("output-incremental-dill") ??
      `${this.given.value("output-dill") ?? this.entry}.incremental.dill`;
    const path = reply.output?.path === this.#paths.delta ? deltaPath : wholePath;
    if (kernel) writeAtomically(path, kernel);
    else rmSync(path, { force: true });
    if (!reply.output) return { ...reply, messages, dependencies: undefined };
    if (kernel && path === wholePath) this.#writeDepfile(path);
    const errors = reply.output.errors + diagnostics.filter(({ severity }) => severity === "error").length;
    return { ...reply, messages, output: { path, errors } };
  }

  /** In the compiler's own dialect, which is all that Flutter reads: only spaces and backslashes are escaped. */
  #writeDepfile(output: string): void {
    const path = this.given.value("depfile");
    if (path === undefined || !existsSync(this.#paths.depfile)) return;
    const escaped = (file: string): string => file.replace(/[\\ ]/g, "\\$&");
    const sources = readFileSync(this.#paths.depfile, "utf8")
      .slice(`${escaped(this.#paths.whole)}:`.length)
      .trimEnd();
    const own = this.session.setupFiles.filter(isFile).map((file) => ` ${escaped(file)}`);
    writeAtomically(path, `${escaped(output)}:${sources}${own.join("")}\n`);
  }
}

export function asLines(diagnostic: Diagnostic): string[] {
  return formatDiagnostic(diagnostic, colorsFor(process.stdout), false).split("\n");
}
