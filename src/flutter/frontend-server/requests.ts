/** One instruction to a resident `frontend_server`. */
export interface Request {
  /** The first word, such as `recompile`. */
  readonly name: string;
  /** The rest of the first line. */
  readonly argument: string;
  /** All of it, to pass on. */
  readonly lines: readonly string[];
  readonly reply: "compile" | "short" | "none";
}

const REPLIES: Readonly<Record<string, Request["reply"]>> = {
  compile: "compile",
  recompile: "compile",
  "recompile-restart": "compile",
  "native-assets-only": "compile",
  "compile-expression": "short",
  JSON_INPUT: "short",
  reject: "short",
};

/** Splits a client's lines into instructions, so that an expression that reads `reject` is not taken for one. */
export async function* readRequests(input: AsyncIterable<string>): AsyncGenerator<Request> {
  let request: (Request & { lines: string[] }) | undefined;
  let rest: Generator<void, void, string> | undefined;
  for await (const line of input) {
    if (request) request.lines.push(line);
    else {
      const [name = "", argument = ""] = line.split(/ (.*)/s);
      request = {
        name,
        argument,
        lines: [line],
        reply: Object.hasOwn(REPLIES, name) ? (REPLIES[name] ?? "none") : "none",
      };
      rest = bodyOf(name, argument);
    }
    if (!rest?.next(line).done) continue;
    yield request;
    request = undefined;
  }
}

/** Asks for each further line of an instruction. */
function* bodyOf(name: string, argument: string): Generator<void, void, string> {
  const key = argument.slice(argument.lastIndexOf(" ") + 1);
  function* list(): Generator<void, void, string> {
    while ((yield) !== key);
  }
  if (name === "recompile" || name === "recompile-restart") yield* list();
  if (name === "compile-expression") {
    // The expression; variables, their types, type parameters, bounds and defaults; library, class, method, isStatic.
    yield;
    for (let count = 0; count < 5; count++) yield* list();
    for (let count = 0; count < 4; count++) yield;
  }
  if (name === "JSON_INPUT") for (let text = yield; !isJson(text); ) text += yield;
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
