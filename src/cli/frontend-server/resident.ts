import { createInterface } from "node:readline";
import { FileStates } from "../../project/file-states.ts";
import type { FrontendArguments } from "../../toolchain/frontend-server/arguments.ts";
import { FrontendServer } from "../../toolchain/frontend-server/client.ts";
import { emptyReply, type Reply, renderReply } from "../../toolchain/frontend-server/replies.ts";
import { type Request, readRequests } from "../../toolchain/frontend-server/requests.ts";
import { reserveStdout } from "../render/stdout.ts";
import { showPath } from "../render/text.ts";
import type { ResidentSession } from "../run/resident-session.ts";
import { openProject } from "./project.ts";
import { asLines, CompilerProxy } from "./proxy.ts";

/** Answers instructions on standard input until `quit`, its end, an interruption or the compiler's death. */
export async function serveResident(args: FrontendArguments, signal: AbortSignal): Promise<void> {
  const input = createInterface({ input: process.stdin, crlfDelay: Number.POSITIVE_INFINITY, signal });
  const resident = new Resident(args, signal, () => input.close());
  signal.addEventListener("abort", () => resident.server?.close());
  try {
    for await (const request of readRequests(input)) {
      if (request.name === "quit") break;
      const reply = await resident.answer(request);
      if (reply) reserveStdout()(renderReply(reply));
    }
    if (resident.death) throw resident.death;
  } finally {
    await resident.server?.close();
    await resident.session?.close();
  }
}

/** The project is only known from the first `compile`, so the real compiler starts then. */
class Resident {
  session: ResidentSession | undefined;
  server: FrontendServer | undefined;
  death: Error | undefined;
  #proxy: CompilerProxy | undefined;
  /** Instructions that came before the compiler started. */
  readonly #early: string[] = [];
  #setup: FileStates | undefined;

  constructor(
    private readonly args: FrontendArguments,
    private readonly signal: AbortSignal,
    private readonly onDeath: () => void,
  ) {}

  async answer({ name, argument, lines, reply: kind }: Request): Promise<Reply | undefined> {
    if (name === "compile" && !this.#proxy) await this.#start(argument);
    const [proxy, server] = [this.#proxy, this.server];
    if (name === "compile" && proxy && !server) return proxy.compileOnce(argument, this.signal);
    if (!proxy || !server) {
      if (kind === "none") this.#early.push(...lines);
      return kind === "none" ? undefined : outOfTurn(name, kind);
    }

    if (name === "accept" || name === "reject") proxy.session.settle(name);
    if (kind === "none") return void server.send(...lines);
    const reply = await server.request(lines, kind === "compile");
    // An expression's kernel stays in its private file, where the caller reads it.
    if (kind === "short") return reply;
    const delivered = await proxy.deliver(reply);
    return { ...delivered, messages: [...delivered.messages, ...this.#staleSetup()] };
  }

  async #start(entry: string): Promise<void> {
    this.session = await openProject(this.args, entry);
    const nativeAssets = this.#early
      .findLast((line) => line.startsWith("native-assets "))
      ?.split(/ (.*)/s)[1];
    const args =
      nativeAssets === undefined
        ? this.args
        : this.args.without("native-assets").with("--native-assets", nativeAssets);
    this.#proxy = await CompilerProxy.create(this.session, args, entry);
    this.#setup = new FileStates(this.session.setupFiles);
    // Without --incremental, the real one keeps nothing between compiles either.
    if (!args.has("incremental")) return;
    this.server = new FrontendServer(this.session.build.sdks.dart.frontendServer, this.#proxy.privateArgs());
    void this.server.ended.then((error) => {
      this.death = error;
      this.onDeath();
    });
  }

  /** The running program has the old transforms' work in it, so new ones cannot take over. */
  #staleSetup(): string[] {
    const changed = this.#setup?.takeChanges() ?? [];
    if (changed.length === 0) return [];
    return asLines({
      code: "config-changed",
      severity: "warning",
      message: `${changed.map(showPath).join(", ")} changed after the compiler started, and has no effect yet.`,
      hint: "Stop the app and run it again. A hot restart is not enough.",
    });
  }
}

/** The real compiler crashes on these. */
function outOfTurn(name: string, kind: Request["reply"]): Reply {
  const message = `"${name}" needs --incremental, and a "compile" before it.`;
  const messages = asLines({ code: "frontend-server-unsupported", severity: "error", message });
  return { ...emptyReply(), messages, dependencies: kind === "compile" ? [] : undefined };
}
