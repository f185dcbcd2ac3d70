import type { Runtime, Session } from "node:inspector";

/** The variables of one scope around a function. V8 keeps only those that some inner function uses. */
export interface Scope {
  readonly description: string;
  readonly object: Readonly<Record<string, unknown>>;
}

/** What JavaScript cannot see of an object. */
export interface Internals {
  /** Private fields, and slots such as `[[BoundArgs]]`, `[[Target]]`, `[[Entries]]` and `[[PromiseState]]`. */
  readonly slots: ReadonlyMap<string, unknown>;
  /** For a function, from the innermost outwards, without the global one. */
  readonly scopes: readonly Scope[];
  readonly scriptId: string | undefined;
}

const HANDOVER = "dart-build.inspected";
const UNWANTED = /^\[\[(?:Prototype|FunctionLocation|GeneratorLocation)\]\]$/;

/** Looks into this process's own objects, as a debugger does. It opens no port, and runs none of their code. */
export class Inspector {
  readonly #session: Session = new (process.getBuiltinModule("node:inspector").Session)();
  /** Values pass between this code and the protocol through this array. */
  readonly #tray: unknown[] = [];
  readonly #trayId: string | undefined;
  #scripts: Map<string, string> | undefined;

  constructor() {
    this.#session.connect();
    Reflect.set(globalThis, Symbol.for(HANDOVER), this.#tray);
    const expression = `globalThis[Symbol.for("${HANDOVER}")]`;
    this.#trayId = this.#post<Runtime.EvaluateReturnType>("Runtime.evaluate", { expression }).result.objectId;
    Reflect.deleteProperty(globalThis, Symbol.for(HANDOVER));
  }

  internalsOf(value: object): Internals {
    this.#tray.splice(0, this.#tray.length, value);
    const { objectId } = this.#callOnTray("function () { return this.pop(); }", []);
    const { internalProperties = [], privateProperties = [] } = this.#post<
      Record<"internalProperties" | "privateProperties", Runtime.InternalPropertyDescriptor[] | undefined>
    >("Runtime.getProperties", { objectId, ownProperties: true, nonIndexedPropertiesOnly: true });

    const wanted = [...internalProperties, ...privateProperties].filter(({ name }) => !UNWANTED.test(name));
    this.#callOnTray(
      "function (...values) { this.push(...values); }",
      wanted.map(({ value: { objectId, value, unserializableValue } = { type: "undefined" } }) =>
        objectId ? { objectId } : { value, unserializableValue },
      ),
    );
    const slots = new Map(wanted.map(({ name }, index) => [name, this.#tray[index]]));
    const scopes = Array.from((slots.get("[[Scopes]]") ?? []) as ArrayLike<Scope>);
    slots.delete("[[Scopes]]");
    return {
      slots,
      scopes: scopes.filter(({ description }) => description !== "Global"),
      scriptId: internalProperties.find(({ name }) => name === "[[FunctionLocation]]")?.value?.value.scriptId,
    };
  }

  /** The first call is slow: V8 hashes every script of the process. */
  scriptUrl(scriptId: string): string {
    if (!this.#scripts) {
      const scripts = new Map<string, string>();
      this.#session.on("Debugger.scriptParsed", ({ params }) => scripts.set(params.scriptId, params.url));
      this.#post("Debugger.enable", {});
      this.#post("Debugger.disable", {});
      this.#scripts = scripts;
    }
    return this.#scripts.get(scriptId) ?? "";
  }

  close(): void {
    this.#session.disconnect();
  }

  #callOnTray(functionDeclaration: string, args: Runtime.CallArgument[]): Runtime.RemoteObject {
    const call = { objectId: this.#trayId, functionDeclaration, arguments: args };
    return this.#post<Runtime.CallFunctionOnReturnType>("Runtime.callFunctionOn", call).result;
  }

  /** A session in the same thread answers before `post` returns. */
  #post<T>(method: string, params: object): T {
    let reply: [Error | null, unknown] = [new Error(`${method} was not answered`), undefined];
    this.#session.post(method, params, (error, result) => {
      reply = [error, result];
    });
    if (reply[0]) throw reply[0];
    return reply[1] as T;
  }
}
