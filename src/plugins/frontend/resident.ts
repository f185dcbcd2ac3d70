import { constants, copyFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Build, HashedFile, Kernel, Resident, StepContext, Verdict } from "../../api.ts";
import { FrontendArguments } from "./protocol/arguments.ts";
import { FrontendServer } from "./protocol/client.ts";
import type { Reply } from "./protocol/replies.ts";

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
      if (compiler.isNew) await compiler.startFromPrevious(step);
      reply = await compiler.compile(entry, [...invalidated, ...changed], delta);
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
  readonly server: FrontendServer;
  readonly broken: Promise<Error>;
  /** The files that any compile has read or looked for. */
  readonly sources = new Set<string>();
  isNew = true;
  hasAccepted = false;
  #unsettled: Promise<unknown> | undefined;
  readonly #state: string;

  constructor(build: Build, args: readonly string[], cwd: string, dir: string) {
    this.#state = join(dir, "previous.dill");
    const files = ["--initialize-from-dill", this.#state, "--output-dill", join(dir, "app.dill")];
    this.server = new FrontendServer(build, [...args, ...files], cwd);
    this.broken = this.server.ended;
  }

  /** The compiler opens its state at the first compile, not when it starts. */
  async startFromPrevious(step: StepContext): Promise<void> {
    const previous = await step.previous<HashedFile>();
    if (previous) copyFileSync(previous.path, this.#state, constants.COPYFILE_FICLONE);
  }

  async compile(entry: string, changed: readonly string[], delta: boolean): Promise<Reply> {
    if (!this.isNew && !delta) this.server.send("reset");
    const answer = this.isNew ? this.server.compile(entry) : this.server.recompile(entry, changed);
    this.isNew = false;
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
