/** Whether the running program took the kernel of the last pass. */
export type Verdict = "accept" | "reject";

/** What a plugin keeps from pass to pass with `build.keep()`, such as a running compiler. */
export interface Resident {
  /**
   * Is called after each pass. `verdict` is `accept` if the running program took the result of that pass, and `reject`
   * if it did not. On `reject`, undo your changes since the last `accept`.
   */
  settle?(verdict: Verdict): void | Promise<void>;
  /** Resolves if the resident stops working by itself. `--watch` then ends with this error. */
  readonly broken?: Promise<Error>;
  /** Is called when the resident is no longer needed. */
  close?(): void | Promise<void>;
}
