export interface KeyActions {
  reload(): void;
  restart(): void;
  evaluate(expression: string): Promise<unknown>;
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
  // Keys take turns, so that what they print comes in their order.
  let turn: Promise<unknown> = Promise.resolve();
  const inTurn = (action: () => unknown): void => {
    turn = turn.then(action);
  };
  const keys: Readonly<Record<string, () => void>> = {
    r: () => inTurn(actions.reload),
    R: () => inTurn(actions.restart),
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
        const expression = line.trim();
        if (expression) inTurn(() => actions.evaluate(expression));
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
