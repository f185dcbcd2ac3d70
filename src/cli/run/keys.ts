export interface KeyActions {
  reload(): void;
  restart(): void;
  evaluate(expression: string): void;
  quit(): void;
  interrupt(): void;
}

export const KEY_HELP = "r reloads, R restarts, e evaluates an expression, q quits.";

/** Reads single keys from a terminal or a pipe, until the result is called. After `e` it reads a line. */
export function readKeys(actions: KeyActions): () => void {
  const { stdin } = process;
  // A terminal that is not raw edits and echoes the line by itself.
  const setRaw = (raw: boolean): unknown => stdin.isTTY && stdin.setRawMode(raw);
  let line: string | undefined;
  const keys: Readonly<Record<string, () => void>> = {
    r: actions.reload,
    R: actions.restart,
    q: actions.quit,
    "\x03": actions.interrupt,
    e() {
      line = "";
      setRaw(false);
      if (stdin.isTTY) process.stderr.write("> ");
    },
  };
  const read = (text: string): void => {
    for (const key of text) {
      if (line === undefined) keys[key]?.();
      else if (key !== "\n") line += key;
      // From a pipe, the expression may also be on the next line.
      else if (line.trim() || stdin.isTTY) {
        if (line.trim()) actions.evaluate(line.trim());
        line = undefined;
        setRaw(true);
      }
    }
  };
  setRaw(true);
  stdin.setEncoding("utf8").on("data", read);
  return () => {
    setRaw(false);
    stdin.off("data", read).pause();
  };
}
