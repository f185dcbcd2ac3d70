import { constants, copyFileSync } from "node:fs";
import { join } from "node:path";
import type { Resident } from "../../core/resident.ts";
import { parseCompilerOutput } from "../../dart/compiler/messages.ts";
import type { Compiled, CompileRequest } from "./once.ts";
import { FrontendArguments } from "./protocol/arguments.ts";
import { FrontendServer } from "./protocol/client.ts";
import { type Reply, renderReply } from "./protocol/replies.ts";
import { type StartingPoint, startFromPrevious } from "./starting-point.ts";
import type { OpenView } from "./views.ts";

/**
 * The back end for a builder that makes whole programs again and again. Its compiler keeps running, and so need not
 * load its state for each edit. It gives nothing if the compiler misbehaves: compile in a new process then.
 */
export async function compileKept(request: CompileRequest): Promise<Compiled | undefined> {
  const { build, step, view } = request;
  const folders = [view.key, build.project.root, build.packages.all];
  const compiler = await build.keep("kept", folders, (dir) => new KeptCompiler(dir, view.open(dir)));
  const interrupt = (): void => void compiler.close();
  step.signal.addEventListener("abort", interrupt);
  const compiled = await compiler.compile(request).finally(() => {
    step.signal.removeEventListener("abort", interrupt);
  });
  step.signal.throwIfAborted();
  return compiled;
}

/** A running compiler, and what it last made. */
interface Running {
  readonly server: FrontendServer;
  readonly args: readonly string[];
  readonly sources: Set<string>;
  /** The digest of its last output, if that had no error. */
  holds?: string | undefined;
}

class KeptCompiler implements Resident {
  #running: Running | undefined;

  constructor(
    private readonly dir: string,
    private readonly open: OpenView,
  ) {}

  async compile(request: CompileRequest): Promise<Compiled | undefined> {
    const { build, step } = request;
    const { open } = this;
    const [state, output] = [join(this.dir, "previous.dill"), join(this.dir, "app.dill")];
    const files = ["--initialize-from-dill", state, "--output-dill", output];
    const args = await build.toolArgs("frontend_server", [
      ...open.args,
      ...files,
      ...request.args.map(open.adapt),
    ]);
    const start = await startFromPrevious(step, state, open.toPath);
    const { words, entry } = FrontendArguments.parse(args);
    if (entry === undefined) return undefined;
    step.signal.throwIfAborted();

    const running = await this.#compilerFor(start, words, request);
    const reply = await ask(running, entry, start).catch(() => undefined);
    const succeeded = reply?.output?.errors === 0;
    if (!reply?.output || (succeeded && !(await start.confirm(output)))) return void (await this.close());

    for (const line of reply.dependencies ?? [])
      running.sources[line.startsWith("+") ? "add" : "delete"](line.slice(1));
    copyFileSync(output, step.path("app.dill"), constants.COPYFILE_FICLONE);
    running.holds = succeeded ? step.output("app.dill").digest : undefined;
    const { diagnostics } = parseCompilerOutput(renderReply(reply), (uri) => open.toPath(uri) ?? uri);
    if (!succeeded && !diagnostics.some(({ severity }) => severity === "error")) return undefined;
    const sources = [...running.sources].flatMap((uri) => open.toPath(uri) ?? []);
    return { open, diagnostics, sources: [...sources, ...start.unlisted] };
  }

  /** The running compiler goes on only from the very output that a new one would start from. */
  async #compilerFor(
    { from, mayHaveReordered }: StartingPoint,
    args: readonly string[],
    { build }: CompileRequest,
  ): Promise<Running> {
    const running = this.#running;
    const fits = running?.args.join("\0") === args.join("\0");
    if (running && fits && from !== undefined && running.holds === from && !mayHaveReordered) return running;
    await this.close();
    this.#running = { server: new FrontendServer(build, args, build.project.root), args, sources: new Set() };
    return this.#running;
  }

  async close(): Promise<void> {
    const running = this.#running;
    this.#running = undefined;
    await running?.server.close();
  }
}

function ask({ server, holds }: Running, entry: string, { changedUris }: StartingPoint): Promise<Reply> {
  if (holds === undefined) return server.compile(entry);
  server.send("accept", "reset");
  return server.recompile(entry, changedUris);
}
