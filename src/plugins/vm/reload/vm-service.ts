import { readFileSync } from "node:fs";
import { get, type IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";

/** The VM answers between two Dart operations, so only a program that is stuck in a native call takes this long. */
const PATIENCE_MS = 10_000;
const POLL_MS = 10;
const NOT_RUNNABLE_YET = 105;
const EXPRESSION_PLACE = /^org-dartlang-debug:\S+ Error: /gm;

interface Value {
  readonly type: string;
  readonly id: string;
  readonly kind?: string;
  readonly valueAsString?: string;
  readonly valueAsStringIsTruncated?: boolean;
  readonly message?: string;
}

interface Response<Result> {
  readonly result: Result;
  readonly error?: {
    readonly code: number;
    readonly message: string;
    readonly data?: { readonly details?: string };
  };
}

/** The service protocol of one running VM. It answers plain HTTP requests, which DDS passes on. */
export class VmService {
  #uri: string | undefined;
  #isolateId: string | undefined;

  /** @param infoFile Where the VM will write its address, which holds the token that every request needs. */
  constructor(private readonly infoFile: string) {}

  /** Loads a delta into the main isolate's group. Rejects with the VM's reason if it will not. */
  async reload(kernel: string): Promise<void> {
    const { success, notices = [] } = await this.#inMain<{
      success: boolean;
      notices?: { message: string }[];
    }>("reloadSources", { rootLibUri: pathToFileURL(kernel).href });
    if (!success) throw new Error(notices.map(({ message }) => message).join("\n") || "It gave no reason.");
  }

  /** The text of an expression's value, as if it were written in the entry point. */
  async evaluate(expression: string): Promise<string> {
    const { rootLib } = await this.#inMain<{ rootLib: Value }>("getIsolate", {});
    const ask = async (method: string, params: Record<string, string>): Promise<Value> => {
      const value = await this.#inMain<Value>(method, params);
      if (value.type.endsWith("Error")) throw new Error(value.message?.replace(/\n#0 [\s\S]*/, ""));
      return value;
    };
    let value = await ask("evaluate", { targetId: rootLib.id, expression });
    if (value.valueAsString === undefined)
      value = await ask("evaluate", { targetId: value.id, expression: "toString()" });
    if (value.valueAsStringIsTruncated) value = await ask("getObject", { objectId: value.id });
    return value.valueAsString ?? "";
  }

  /** Waits for a VM that is still starting. */
  async #inMain<Result>(method: string, params: Record<string, string>): Promise<Result> {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    try {
      for (; ; await sleep(POLL_MS, undefined, { signal })) {
        const isolateId = await this.#findMain(signal);
        if (!isolateId) continue;
        const { result, error } = await this.#call<Result>(method, { isolateId, ...params }, signal);
        if (!error) return result;
        if (error.code !== NOT_RUNNABLE_YET)
          throw new Error(error.data?.details?.replace(EXPRESSION_PLACE, "").trim() ?? error.message);
      }
    } catch (error) {
      throw signal.aborted ? new Error(`The program did not answer within ${PATIENCE_MS / 1000} s.`) : error;
    }
  }

  async #findMain(signal: AbortSignal): Promise<string | undefined> {
    try {
      this.#uri ??= (JSON.parse(readFileSync(this.infoFile, "utf8")) as { uri: string }).uri;
    } catch {
      return undefined;
    }
    // Isolates are listed oldest first.
    this.#isolateId ??= (await this.#call<{ isolates: Value[] }>("getVM", {}, signal)).result.isolates[0]?.id;
    return this.#isolateId;
  }

  async #call<Result>(
    method: string,
    params: Record<string, string>,
    signal: AbortSignal,
  ): Promise<Response<Result>> {
    const url = `${this.#uri}${method}?${new URLSearchParams(params)}`;
    // An agent of its own keeps no socket open, and goes through no proxy.
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      get(url, { agent: false, signal }, resolve).on("error", reject);
    });
    return (await json(response)) as Response<Result>;
  }
}
