/** Whether the running program took the kernel of the last pass. */
export type Verdict = "accept" | "reject";

/** What a plugin keeps from pass to pass with `build.keep()`, such as a running compiler. */
export interface Resident {
  /** Called after each pass. On `reject`, go back to the state of the last `accept`. */
  settle?(verdict: Verdict): void | Promise<void>;
  /** Resolves if it stops working by itself. A watch then ends with this error. */
  readonly broken?: Promise<Error>;
  close?(): void | Promise<void>;
}
