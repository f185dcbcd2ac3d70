/** What became of a change. */
export type Outcome =
  /** The program, if there is one, goes on as it is now. */
  | { readonly type: "none" | "failed" }
  | { readonly type: "reloaded"; readonly libraries: readonly string[] }
  /** The program must be started afresh, with this command. */
  | { readonly type: "start"; readonly command: readonly string[]; readonly reason?: string };

/** How changes get from the disk to the program. It keeps the watcher's list, and prints its own diagnostics. */
export interface Strategy {
  /** With `restart`, a program is started even if it could be reloaded. */
  update(changed: readonly string[], restart: boolean): Promise<Outcome>;
  /** Rejects with a message for the user. */
  evaluate(expression: string): Promise<string>;
  close(): Promise<void>;
}
