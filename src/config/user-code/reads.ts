import { Dirent, Stats } from "node:fs";
import { digestData, digestOf } from "../../system/digest.ts";
import type { Environment } from "../../system/processes/environment.ts";
import { digestVariable } from "../../system/processes/variable-reads.ts";

/**
 * What a config or a plugin has learned from outside its own code. Until the plugins have been applied, each read
 * joins the key. After that the key is fixed, and only variables are still noted: a step declares what else it reads.
 */
export class Reads {
  /** The variables that were first read after `close`. */
  readonly laterVariables: Set<string> = new Set();
  #open = true;
  #obstacle: string | undefined;
  readonly #variables = new Set<string>();
  readonly #digests = new Set<string>();
  readonly #pending = new Set<{ readonly name: string }>();

  constructor(private readonly env: Environment) {}

  get isOpen(): boolean {
    return this.#open;
  }

  /** Why no key can describe the reads, as a phrase such as "calls Date.now". */
  get obstacle(): string | undefined {
    const [waiting] = this.#pending;
    return this.#obstacle ?? (waiting && `still waits for ${waiting.name}`);
  }

  get digest(): string {
    return digestData([...this.#digests].sort());
  }

  close(): void {
    this.#open = false;
  }

  refuse(obstacle: string): void {
    this.#obstacle ??= obstacle;
  }

  variable(name: string): void {
    if (this.#variables.has(name)) return;
    if (!this.#open) return void this.laterVariables.add(name);
    this.#variables.add(name);
    this.value("a variable", [name, digestVariable(name, this.env)]);
  }

  /** Notes that `name`, such as a function, gave `value`. */
  value(name: string, value: unknown): void {
    try {
      this.#digests.add(digestData([name, toData(value)]));
    } catch {
      this.refuse(`calls ${name} in a way that no key can describe`);
    }
  }

  /** Makes a call, and notes its arguments with what it returned, resolved to or threw. */
  call(name: string, args: readonly unknown[], action: () => unknown): unknown {
    const note = (outcome: unknown): void => this.value(name, [args, outcome]);
    let result: unknown;
    try {
      result = action();
    } catch (error) {
      note(error);
      throw error;
    }
    if (result instanceof Promise) {
      const waiting = { name };
      const settle = (outcome: unknown): void => {
        this.#pending.delete(waiting);
        note(outcome);
      };
      this.#pending.add(waiting);
      result.then(settle, settle);
    } else note(result);
    return result;
  }
}

/** Throws for a value through which more can be learned later, such as a callback, a stream or a file handle. */
function toData(value: unknown): unknown {
  if (typeof value === "function") throw new TypeError("A function is not data.");
  if (typeof value !== "object" || value === null) return [typeof value, String(value)];
  if (ArrayBuffer.isView(value))
    return digestOf(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
  if (value instanceof URL || value instanceof Date) return value.toJSON();
  if (value instanceof Dirent) return [value.name, value.isFile(), value.isDirectory()];
  if (value instanceof Stats) return [value.mode, value.size, value.mtimeMs, value.ctimeMs];
  const isPlain = [Object.prototype, Array.prototype, null].includes(Object.getPrototypeOf(value));
  if (!isPlain && !(value instanceof Error)) throw new TypeError("This object is not data.");
  // The result of a program has its `pid`, which differs every time, and the `error` of a failed one refers to itself.
  const ignored = "pid" in value && "signal" in value ? "pid" : undefined;
  const entries = Object.entries(value).filter(([key, item]) => key !== ignored && item !== value);
  return entries.map(([key, item]) => [key, toData(item)]);
}
