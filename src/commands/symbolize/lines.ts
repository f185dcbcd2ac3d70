/** One line of a log. Each JSON string in it, and each line inside such a string, counts as a line of its own. */
export interface Line {
  readonly text: string;
  /** Counts these lines, from 0. */
  readonly index: number;
  /** The line of the file that it is on, from 1. */
  readonly number: number;
}

/** A key's value or an array's item. Two simple alternatives would overflow the stack on a long string. */
const JSON_STRING = /(?<=(?:":|[[,]|^)\s{0,40})"[^"\\]*(?:\\.[^"\\]*)*"(?!\s*:)/g;
const PIECES_PER_BATCH = 4096;

/**
 * Gives the log with each line as `edit` returns it. What is in a JSON string is decoded first and encoded afterwards,
 * so the JSON stays valid. It holds no list of the lines, which would take many times the memory of the log.
 */
export function editLines(log: string, edit: (line: Line) => string): string {
  const [batches, pieces]: [string[], string[]] = [[], []];
  let [index, number, copied] = [0, 0, 0];
  const editOne = (text: string): string => edit({ text, index: index++, number });
  for (let start = 0, end = 0; start < log.length; start = end + 1) {
    end = log.indexOf("\n", start);
    if (end < 0) end = log.length;
    number++;
    if (end === start) continue;
    const text = log.slice(start, end);
    const edited = text.includes('"') ? editJson(text, editOne) : editOne(text);
    if (edited === text) continue;
    if (pieces.push(log.slice(copied, start), edited) >= PIECES_PER_BATCH)
      batches.push(pieces.splice(0).join(""));
    copied = end;
  }
  return [...batches, ...pieces, log.slice(copied)].join("");
}

function editJson(line: string, edit: (text: string) => string): string {
  let [edited, copied] = ["", 0];
  for (const { 0: literal, index } of line.matchAll(JSON_STRING)) {
    const text = decode(literal);
    if (text === undefined) continue;
    edited += edit(line.slice(copied, index));
    const result = text.replace(/[^\r\n]+/g, (inner) => edit(inner));
    edited += result === text ? literal : JSON.stringify(result);
    copied = index + literal.length;
  }
  return edited + edit(line.slice(copied));
}

function decode(literal: string): string | undefined {
  try {
    return JSON.parse(literal);
  } catch {
    return undefined;
  }
}
