/** One line of a log. A quoted string in it, and each line that a logger has packed into it, counts as a line of its own. */
export interface Line {
  readonly text: string;
  /** Counts these lines, from 0. */
  readonly index: number;
  /** The line of the file that it is on, from 1. */
  readonly number: number;
  /** What stands for a line break here. */
  readonly separator: string;
}

type Span = readonly [start: number, end: number];

/** The quote that opens a string of JSON or logfmt. */
const OPENING_QUOTE = /"(?<=(?:[:=[{,]|^)\s{0,40}")/g;
/** As syslog writes a line break, and as any language escapes one. */
const ESCAPED_BREAK = /#012|\\{1,16}n/g;
/** Where a line of a trace starts, whatever has joined it to the one before. */
const TRACE_LINE = /#\d{1,9}\s+(?:abs|pc)\s|build_id: /g;
/** How many loggers may have wrapped a string. One that lies deeper is read with its escapes. */
const MAX_NESTING = 8;
const PIECES_PER_BATCH = 4096;

/**
 * Gives the log with each line as `edit` returns it. What is in a string is decoded first and encoded afterwards,
 * so JSON stays valid. It holds no list of the lines, which would take many times the memory of the log.
 */
export function editLines(log: string, edit: (line: Line) => string): string {
  let [index, number] = [0, 0];
  const editOne = (text: string, separator: string): string =>
    text && edit({ text, index: index++, number, separator });

  const editJoined = (text: string, ifOne: string, ifSeveral: string): string => {
    const first = find(TRACE_LINE, text, 0);
    if (!first || !find(TRACE_LINE, text, first.index + 1)) return editOne(text, ifOne);
    return rewrite(text, startingAt(TRACE_LINE, text), (part) => editOne(part, ifSeveral));
  };

  const editUnquoted = (text: string, separator: string): string => {
    const escaped = find(ESCAPED_BREAK, text, 0)?.[0];
    if (!escaped) return editJoined(text, separator, " ");
    return rewrite(text, between(ESCAPED_BREAK, text), (line) => editJoined(line, escaped, escaped));
  };

  const editLine = (line: string, nesting: number): string => {
    if (!line.includes('"')) return editUnquoted(line, "\n");
    if (nesting === MAX_NESTING) return editUnquoted(line, " ");
    return rewrite(line, aroundStrings(line), (part, [, , value]) => {
      if (value === undefined) return editUnquoted(part, part === line ? "\n" : " ");
      const edited = rewrite(value, between(/[\r\n]+/g, value), (inner) => editLine(inner, nesting + 1));
      return edited === value ? part : JSON.stringify(edited);
    });
  };

  return rewrite(log, linesOf(log), (line, span) => {
    number = span[2];
    return editLine(line, 0);
  });
}

/** The lines that are not empty, each with its number. */
function* linesOf(text: string): Generator<readonly [...Span, number: number]> {
  for (let start = 0, number = 1; start < text.length; start++, number++) {
    if (text[start] === "\n") continue;
    const found = text.indexOf("\n", start);
    const end = found < 0 ? text.length : found;
    yield [start, end, number];
    start = end;
  }
}

/** Replaces each span of the text with what `edit` makes of it. */
function rewrite<T extends readonly [...Span, ...unknown[]]>(
  text: string,
  spans: Iterable<T>,
  edit: (part: string, span: T) => string,
): string {
  const [batches, pieces]: [string[], string[]] = [[], []];
  let copied = 0;
  for (const span of spans) {
    const part = text.slice(span[0], span[1]);
    const edited = edit(part, span);
    if (edited === part) continue;
    if (pieces.push(text.slice(copied, span[0]), edited) >= PIECES_PER_BATCH)
      batches.push(pieces.splice(0).join(""));
    copied = span[1];
  }
  return copied === 0 ? text : [...batches, ...pieces, text.slice(copied)].join("");
}

function find(pattern: RegExp, text: string, from: number): RegExpExecArray | null {
  pattern.lastIndex = from;
  return pattern.exec(text);
}

function* between(separator: RegExp, text: string): Generator<Span> {
  let start = 0;
  for (let match = find(separator, text, 0); match; match = find(separator, text, start)) {
    yield [start, match.index];
    start = match.index + match[0].length;
  }
  yield [start, text.length];
}

function* startingAt(mark: RegExp, text: string): Generator<Span> {
  let start = 0;
  for (let match = find(mark, text, 1); match; match = find(mark, text, start + 1)) {
    yield [start, match.index];
    start = match.index;
  }
  yield [start, text.length];
}

/** The strings of a line, each with its value, and the text around them. A key is such text. */
function* aroundStrings(line: string): Generator<readonly [...Span, value?: string]> {
  let [start, end] = [0, 0];
  for (let quote = find(OPENING_QUOTE, line, 0); quote; quote = find(OPENING_QUOTE, line, end)) {
    // A regular expression would overflow the stack on a string with millions of escapes.
    for (end = quote.index + 1; end < line.length && line[end] !== '"'; end++) if (line[end] === "\\") end++;
    if (end++ >= line.length) break;
    const value = line[end] === ":" ? undefined : decode(line.slice(quote.index, end));
    if (value === undefined) continue;
    yield [start, quote.index];
    yield [quote.index, end, value];
    start = end;
  }
  yield [start, line.length];
}

function decode(literal: string): string | undefined {
  try {
    return JSON.parse(literal);
  } catch {
    return undefined;
  }
}
