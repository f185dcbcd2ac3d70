import type { Component } from "../binary/component.ts";
import { type OptionalParameter, parameter } from "../builders/functions.ts";
import { misuse } from "../errors.ts";
import type { Shape, Statement, Variable } from "../schema/nodes.ts";

/** @internal */
export interface PendingBody {
  readonly component: Component;
  readonly start: number;
  readonly end: number;
  decode(): Statement;
}

const Signature = class {
  readonly kind = "FunctionNode";
} as new () => Omit<Shape<"FunctionNode">, "body">;

/** The parameters and body of a procedure, constructor or closure. */
export class FunctionNode extends Signature {
  #body: Statement | null = null;
  #pending: PendingBody | undefined;

  /** Null if the function is abstract or external. */
  get body(): Statement | null {
    if (this.#pending) this.body = this.#pending.decode();
    return this.#body;
  }

  set body(body: Statement | null) {
    this.#body = body;
    this.#pending = undefined;
  }

  get parameters(): Variable[] {
    return [...this.positional, ...this.named];
  }

  /** Whether `addParameter` can work: Dart has no function with both kinds of optional parameter. */
  get canTakeNamed(): boolean {
    return this.requiredCount === this.positional.length;
  }

  /** Adds an optional named parameter, so that the calls that there are stay right. */
  addParameter(name: string, spec: OptionalParameter): Variable {
    if (!this.canTakeNamed) {
      throw misuse(
        `Cannot add the named parameter "${name}" to a function with optional positional parameters.`,
        "Check function.canTakeNamed first.",
      );
    }
    const variable = parameter(name, spec);
    this.named.push(variable);
    return variable;
  }

  /** @internal */
  get pendingBody(): PendingBody | undefined {
    return this.#pending;
  }

  /** @internal */
  deferBody(pending: PendingBody): void {
    this.#pending = pending;
  }
}
