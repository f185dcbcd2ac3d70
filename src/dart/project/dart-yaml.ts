import { Composer, type Document, Lexer, LineCounter, Parser, parseDocument } from "yaml";

/** The parts of the library's lexer that decide how far a line must be indented. They are not in its types. */
interface Internals {
  indentNext: number;
  parseFlowCollection(): Generator<string, unknown>;
  parseQuotedScalar(): Generator<string, unknown>;
}

/** Dart's parser checks neither of these. */
const OVERLOOKED = /^Comments must be separated|^The : indicator must be at most 1024/;

interface Parsed {
  readonly document: Document.Parsed;
  readonly lineCounter: LineCounter;
}

/** Accepts all that Dart's parser does. Errors are the standard's, which place an unclosed quote better. */
export function parseYaml(text: string): Parsed {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, logLevel: "error" });
  return (document.errors.length > 0 && parseAsDart(text)) || { document, lineCounter };
}

/** Dart asks for no indentation inside quotes and brackets, so a list may go on at the start of the next line. */
function parseAsDart(text: string): Parsed | undefined {
  const lineCounter = new LineCounter();
  const lexer = new Lexer();
  const internals = lexer as unknown as Internals;
  for (const method of ["parseFlowCollection", "parseQuotedScalar"] as const) {
    const strict = internals[method];
    internals[method] = function* () {
      const { indentNext } = this;
      this.indentNext = 0;
      const next = yield* strict.call(this);
      this.indentNext = indentNext;
      return next;
    };
  }
  const parser = new Parser(lineCounter.addNewLine);
  lineCounter.addNewLine(0);
  const tokens = [...[...lexer.lex(text)].flatMap((source) => [...parser.next(source)]), ...parser.end()];
  const [document, ...more] = new Composer({ logLevel: "error" }).compose(tokens, true, text.length);
  if (more.length > 0 || !document?.errors.every(({ message }) => OVERLOOKED.test(message))) return undefined;
  document.errors = [];
  return { document, lineCounter };
}
