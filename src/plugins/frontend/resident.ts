import { constants, copyFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { StepContext } from "../../cache/steps/step.ts";
import type { Kernel } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import type { Resident, Verdict } from "../../core/resident.ts";
import type { HashedFile } from "../../system/digest.ts";
import { FrontendArguments } from "./protocol/arguments.ts";
import { FrontendServer } from "./protocol/client.ts";
import type { Reply } from "./protocol/replies.ts";
import { startFromPrevious } from "./starting-point.ts";

const STATE = "previous.dill";

export interface ResidentRequest {
  /** As for a single compile, with the entry point last, but without the files that the compiler writes. */
  readonly args: readonly string[];
  readonly platform: HashedFile;
  readonly cwd: string;
  /** URIs to compile again, besides the sources that the builder has seen change. */
  readonly invalidated?: readonly string[];
}

export interface ResidentResult {
  readonly reply: Reply;
  /** Absent if there were errors. */
  readonly kernel: Kernel | undefined;
  readonly server: FrontendServer;
}

/** The back end that keeps one compiler running. In a pass that is `reloading`, it gives a delta if it can. */
export async function compileResident(build: Build, request: ResidentRequest): Promise<ResidentResult> {
  const { platform, cwd, invalidated = [] } = request;
  const { words, entry = request.args.at(-1) as string } = FrontendArguments.parse(
    await build.toolArgs("frontend_server", request.args),
  );
  // The compiler only compares sources, so all else that shapes its output is in its key.
  const inputs = {
    "the arguments": words,
    "the platform libraries": platform,
    "the packages": build.packages.all,
    "the folder": cwd,
  };
  const compiler = await build.keep(
    "compiler",
    inputs,
    (dir) => new ResidentCompiler(build, words, cwd, dir),
  );
  const delta = build.reloading && compiler.hasAccepted;
  const changed = build.changed
    .filter((path) => compiler.sources.has(path))
    .map((path) => pathToFileURL(path).href);

  let reply!: Reply;
  const file = await build.step({
    name: "frontend",
    // A compiler's first output, which no transform has touched, is where the next compiler starts from.
    cache: compiler.isNew && "previous",
    inputs,
    async run(step) {
      reply = await (compiler.isNew
        ? compiler.compileFirst(entry, step)
        : compiler.recompile(entry, [...invalidated, ...changed], delta));
      if (reply.output?.errors !== 0) return undefined;
      copyFileSync(reply.output.path, step.path("app.dill"), constants.COPYFILE_FICLONE);
      return step.output("app.dill");
    },
  });
  for (const path of compiler.sources) build.track(path);
  return {
    reply,
    kernel: file && { file, platform, state: "unlinked", ...(delta && { delta }) },
    server: compiler.server,
  };
}

class ResidentCompiler implements Resident {
  server: FrontendServer;
  readonly broken: Promise<Error>;
  /** The files that any compile has read or looked for. */
  readonly sources = new Set<string>();
  isNew = true;
  hasAccepted = false;
  #unsettled: Promise<unknown> | undefined;
  #onBroken!: (error: Error) => void;

  constructor(
    private readonly build: Build,
    private readonly args: readonly string[],
    private readonly cwd: string,
    private readonly dir: string,
  ) {
    this.broken = new Promise((resolve) => {
      this.#onBroken = resolve;
    });
    this.server = this.#start();
  }

  /** The compiler opens its state at the first compile, not when it starts. */
  async compileFirst(entry: string, step: StepContext): Promise<Reply> {
    const args = FrontendArguments.parse(this.args);
    const start = await startFromPrevious(step, join(this.dir, STATE), (uri) => args.pathOf(uri, this.cwd));
    this.isNew = false;
    let reply = await this.#take(this.server.compile(entry));
    if (reply.output?.errors === 0 && !(await start.confirm(reply.output.path))) {
      const misled = this.server;
      this.server = this.#start();
      await misled.close();
      reply = await this.#take(this.server.compile(entry));
    }
    // The caller watches what the reply lists.
    const unlisted = start.unlisted.filter((path) => !this.sources.has(path));
    for (const path of unlisted) this.sources.add(path);
    step.discovered(this.sources);
    const added = unlisted.map((path) => `+${pathToFileURL(path).href}`);
    return { ...reply, dependencies: reply.dependencies?.concat(added) };
  }

  recompile(entry: string, changed: readonly string[], delta: boolean): Promise<Reply> {
    if (!delta) this.server.send("reset");
    return this.#take(this.server.recompile(entry, changed));
  }

  #start(): FrontendServer {
    const files = [
      "--initialize-from-dill",
      join(this.dir, STATE),
      "--output-dill",
      join(this.dir, "app.dill"),
    ];
    const server = new FrontendServer(this.build, [...this.args, ...files], this.cwd);
    void server.ended.then((error) => server === this.server && this.#onBroken(error));
    return server;
  }

  async #take(answer: Promise<Reply>): Promise<Reply> {
    this.#unsettled = answer;
    const reply = await answer;
    for (const line of reply.dependencies ?? [])
      if (line.startsWith("+file:")) this.sources.add(fileURLToPath(line.slice(1)));
    return reply;
  }

  async settle(verdict: Verdict): Promise<void> {
    const answer = this.#unsettled;
    this.#unsettled = undefined;
    if (!answer) return;
    try {
      await answer;
      if (verdict === "accept") this.server.send("accept");
      // With nothing accepted yet, there is nothing to go back to.
      else if (this.hasAccepted) await this.server.request(["reject"], false);
      this.hasAccepted ||= verdict === "accept";
    } catch {
      // The compiler is gone, and `broken` says why.
    }
  }

  close(): Promise<void> {
    return this.server.close();
  }
}
