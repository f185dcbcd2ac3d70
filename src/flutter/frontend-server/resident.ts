import { createInterface } from "node:readline";
import { toBuildError } from "../../core/failure.ts";
import { emptyReply, type FrontendArguments, type Reply, renderReply } from "../../plugins/frontend/index.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { dropSharedState } from "./caches.ts";
import type { Caller } from "./caller.ts";
import { CompilerProxy } from "./proxy.ts";
import { type Request, readRequests } from "./requests.ts";

/** Answers the caller's instructions until `quit`, the end of its input, an interruption or the failure of a plugin's resident. */
export async function serveResident(args: FrontendArguments, caller: Caller): Promise<void> {
  const input = createInterface({
    input: caller.input,
    crlfDelay: Number.POSITIVE_INFINITY,
    signal: caller.signal,
  });
  let death: Error | undefined;
  const conversation = new Conversation(args, caller, (error) => {
    death = error;
    input.close();
  });
  caller.signal.addEventListener("abort", () => conversation.close());
  try {
    for await (const request of readRequests(input)) {
      if (request.name === "quit") break;
      const reply = await conversation.answer(request);
      if (reply) caller.answer(renderReply(reply));
    }
    if (death) throw death;
  } finally {
    dropSharedState(args);
    await conversation.close();
  }
}

/** The project is only known from the first `compile`, so the builder is made then. */
class Conversation {
  #proxy: CompilerProxy | undefined;
  #entry = "";
  #wantsWhole = false;

  constructor(
    private args: FrontendArguments,
    private readonly caller: Caller,
    private readonly onDeath: (error: Error) => void,
  ) {}

  async answer({ name, argument, lines, reply: kind }: Request): Promise<Reply | undefined> {
    if (name === "compile") {
      this.#wantsWhole = true;
      return this.#compile(this.#open(argument), argument, []);
    }
    if (name === "native-assets" && !this.#proxy)
      this.args = this.args.without(name).with(`--${name}`, argument);
    const proxy = this.#proxy;
    // Without --incremental, the real compiler keeps nothing between compiles either.
    if (!proxy || !this.args.has("incremental")) return this.#outOfTurn(name, kind);

    if (name === "recompile" || name === "recompile-restart")
      return this.#compile(proxy, argument.replace(/ ?[^ ]*$/, ""), lines.slice(1, -1));
    if (name === "reset") this.#wantsWhole = true;
    else if (name === "accept" || name === "reject") await proxy.builder.settle(name);
    else if (!proxy.compiler) return this.#outOfTurn(name, kind);
    // An expression's kernel stays in its private file, where the caller reads it.
    else if (kind !== "none")
      return proxy.compiler
        .request(lines, kind === "compile")
        .catch((error) => this.#failure(toBuildError(error).diagnostic, kind));
    else proxy.compiler.send(lines);
    return name === "reject" ? emptyReply() : undefined;
  }

  async close(): Promise<void> {
    await this.#proxy?.builder.close();
  }

  /** A `recompile` need not name the entry point again. */
  #compile(proxy: CompilerProxy, entry: string, invalidated: readonly string[]): Promise<Reply> {
    const reload = !this.#wantsWhole;
    this.#wantsWhole = false;
    this.#entry = entry || this.#entry;
    return proxy.compile({ entry: this.#entry, invalidated, reload });
  }

  #open(entry: string): CompilerProxy {
    if (this.#proxy) return this.#proxy;
    this.#proxy = new CompilerProxy(this.args, entry, this.args.has("incremental"), this.caller);
    void this.#proxy.builder.broken.then(this.onDeath);
    return this.#proxy;
  }

  /** Answers an instruction that cannot be served yet. The real compiler would crash on it. */
  #outOfTurn(name: string, kind: Request["reply"]): Reply | undefined {
    if (kind === "none") return undefined;
    const message = `"${name}" needs --incremental, a "compile" before it, and the built-in front end.`;
    return this.#failure({ code: "frontend-server-unsupported", severity: "error", message }, kind);
  }

  #failure(diagnostic: Diagnostic, kind: Request["reply"]): Reply {
    const messages = this.caller.describe([diagnostic]);
    return { ...emptyReply(), messages, dependencies: kind === "compile" ? [] : undefined };
  }
}
