import { constants, copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { StepContext } from "../../cache/steps/step.ts";
import type { Kernel } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import type { Resident } from "../../core/resident.ts";
import { parseCompilerOutput } from "../../dart/compiler/messages.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../system/digest.ts";
import { fingerprint, status } from "../../system/files/status.ts";
import { compilerArgs, frontendInputs } from "./compile.ts";
import { FrontendServer } from "./protocol/client.ts";
import { type Reply, renderReply } from "./protocol/replies.ts";
import { embeddedSources } from "./source-table.ts";
import { startFromPrevious } from "./starting-point.ts";
import { type OpenView, realView } from "./views.ts";

/**
 * The back end for many entry points in a row, such as a package's test suites. Each whole kernel is cached,
 * and one compiler, which starts at the first miss, makes all the others. No other entry point starts from one that is `small`.
 */
export async function compileInSeries(build: Build, small: boolean): Promise<Kernel> {
  const platform = build.file(build.target.kernel(build.sdks, build.mode).platform);
  const view = realView(build);
  const own = compilerArgs(build);
  const entry = own.pop() as string;
  const args = await build.toolArgs("frontend_server", [...view.args, ...own]);
  const compiler = await build.keep("series", [args, platform], (dir) => new SeriesCompiler(dir));
  const file = await build.step({
    name: "frontend",
    siblingsBy: small ? undefined : ["the entry point"],
    inputs: { ...frontendInputs(build, platform, build.packages.all), "the arguments": args },
    run: (step) => compiler.compile({ entry, args, view, build, step }),
  });
  return { file, platform, state: "unlinked" };
}

interface Request {
  readonly entry: string;
  readonly args: readonly string[];
  readonly view: OpenView;
  readonly build: Build;
  readonly step: StepContext;
}

class SeriesCompiler implements Resident {
  /** Each source that the compiler has read, with its status then, unless it may have changed meanwhile. */
  readonly #everRead = new Map<string, string | undefined>();
  #startedAt = 0;
  #server: FrontendServer | undefined;
  /** The sources that the compiler holds and no output has had, such as an empty part. Any entry point may depend on them. */
  readonly #unplaced = new Set<string>();

  constructor(private readonly dir: string) {}

  async compile(request: Request): Promise<HashedFile> {
    const { view, build, step } = request;
    this.#startedAt = Date.now();
    // After an edit, a new compiler starts from a previous output, where `startFromPrevious` checks the state.
    if ([...this.#everRead].some(([path, then]) => stampOf(path).text !== then)) await this.close();
    const interrupt = (): void => void this.close();
    step.signal.addEventListener("abort", interrupt);
    const reply = await (this.#server ? this.#next(this.#server, request) : this.#first(request))
      .catch(async (error) => {
        await this.close();
        step.signal.throwIfAborted();
        throw error;
      })
      .finally(() => step.signal.removeEventListener("abort", interrupt));

    const { diagnostics } = parseCompilerOutput(renderReply(reply), (uri) => view.toPath(uri) ?? uri);
    for (const diagnostic of diagnostics) build.report(diagnostic);
    if (reply.output?.errors !== 0) {
      step.discovered(this.#everRead.keys());
      // Without an output, the compiler has given up half way, and its state is unknown.
      if (!reply.output) await this.close();
      const error = diagnostics.findLast(({ severity }) => severity === "error");
      throw new BuildError(
        error ?? { code: "compile-error", message: reply.messages.join("\n") || "The compiler failed." },
      );
    }
    copyFileSync(reply.output.path, step.path("app.dill"), constants.COPYFILE_FICLONE);
    const used = embeddedSources(readFileSync(reply.output.path)).flatMap(({ uri }) =>
      uri.startsWith("file:") ? (view.toPath(uri) ?? []) : [],
    );
    for (const path of used) this.#unplaced.delete(path);
    step.discovered([...used, ...this.#unplaced]);
    return step.output("app.dill");
  }

  async #first({ entry, args, view, build, step }: Request): Promise<Reply> {
    const state = join(this.dir, "previous.dill");
    const files = ["--initialize-from-dill", state, "--output-dill", join(this.dir, "app.dill")];
    const launch = async (): Promise<Reply> => {
      await this.close();
      this.#server = new FrontendServer(build, [...args, ...files], build.project.root);
      return this.#note(await this.#server.compile(entry), view);
    };
    const start = await startFromPrevious(step, state, view.toPath);
    const reply = await launch();
    if (reply.output?.errors === 0 && !(await start.confirm(reply.output.path))) return launch();
    for (const path of start.unlisted) this.#hold(path);
    return reply;
  }

  async #next(server: FrontendServer, { entry, view }: Request): Promise<Reply> {
    server.send("accept", "reset");
    return this.#note(await server.recompile(entry, []), view);
  }

  #note(reply: Reply, view: OpenView): Reply {
    for (const line of reply.dependencies ?? []) {
      const path = view.toPath(line.slice(1));
      if (path && line.startsWith("+")) this.#hold(path);
      else if (path) this.#unplaced.delete(path);
    }
    return reply;
  }

  #hold(path: string): void {
    const { text, changedAt } = stampOf(path);
    if (!this.#everRead.has(path)) this.#everRead.set(path, changedAt < this.#startedAt ? text : undefined);
    this.#unplaced.add(path);
  }

  async close(): Promise<void> {
    const server = this.#server;
    this.#server = undefined;
    this.#everRead.clear();
    this.#unplaced.clear();
    await server?.close();
  }
}

function stampOf(path: string): { text: string; changedAt: number } {
  const stats = status(path);
  return { text: fingerprint(stats), changedAt: stats?.ctimeMs ?? 0 };
}
