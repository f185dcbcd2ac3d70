import { type Document, isMap, isNode, isScalar } from "yaml";
import { BuildError, type SourceLocation } from "../../system/diagnostics/diagnostic.ts";
import { readText } from "../../system/files/text.ts";
import { parseYaml } from "./dart-yaml.ts";

/** A parsed YAML file that can still say where each of its values was written. */
export interface YamlFile {
  readonly path: string;
  /** Empty for an empty file. */
  readonly value: Readonly<Record<string, unknown>>;
  /** The place of the entry that these keys and indexes lead to, or of the nearest one above it. */
  locate(...keys: readonly PropertyKey[]): SourceLocation;
}

/** How often one anchor may be used, counting the uses of what holds it. */
const MAX_ALIASES = 10_000;

const STANDARD_TAG = /^!!(str|int|float|bool|null|map|seq)$/;

/** Every pass reads the same pubspecs, and parsing them would be much of a quick one. */
const parsed = new Map<string, ReturnType<typeof parseYaml> & { text: string }>();

/** Reads a YAML file whose top level is a map, as those of Dart and Flutter are. */
export function readYamlFile(path: string): YamlFile {
  return readYamlDocument(path).file;
}

/**
 * The same, with the syntax tree, which knows how each value was spelled.
 * @internal
 */
export function readYamlDocument(path: string): { file: YamlFile; document: Document } {
  // To YAML and to Dart a lone carriage return ends a line, but not to this parser.
  const text = readText(path).replace(/\r(?!\n)/g, "\n");
  const known = parsed.get(path);
  const { document, lineCounter } = known?.text === text ? known : parseYaml(text);
  parsed.set(path, { text, document, lineCounter });
  const at = (offset: number): SourceLocation => {
    const { line, col } = lineCounter.linePos(offset);
    return { file: path, line, column: col };
  };
  const isJson = /\.json$/i.test(path);
  const invalid = (message: string, offset: number): BuildError =>
    new BuildError({
      code: "yaml-invalid",
      message,
      hint: isJson
        ? "Correct the JSON there. It has no comments, and each key once."
        : "Correct the YAML there. Indent with spaces, and write each key once.",
      location: at(offset),
    });

  // The library would drop the tag, where Dart's parser fails. Its message quotes the tag, which may be a password.
  const tag = [...document.errors, ...document.warnings].find(
    ({ code, pos }) => code === "TAG_RESOLVE_FAILED" && !STANDARD_TAG.test(text.slice(...pos)),
  );
  if (tag)
    throw invalid('YAML takes this for a tag. Put a value that starts with "!" in quotes.', tag.pos[0]);

  const [error] = document.errors;
  if (error) {
    const line = text.split("\n")[lineCounter.linePos(error.pos[0]).line - 1];
    const cause = line?.includes("\u00A0")
      ? " The line has a no-break space, which is not a space here."
      : "";
    const what = isJson ? "JSON." : `YAML: ${error.message}${cause && "."}`;
    throw invalid(`This is not valid ${what}${cause}`, error.pos[0]);
  }
  let value: unknown;
  try {
    value = document.toJS({ maxAliasCount: MAX_ALIASES }) ?? {};
  } catch (cause) {
    // An alias with no anchor, or aliases that multiply past the library's limit.
    // The message ends with the alias's name, which may be a password that starts with "*".
    const [what, alias = ""] = (cause as Error).message.split(/: (?=\S+$)/);
    const advice = alias && '. Put a value that starts with "*" in quotes.';
    throw invalid(
      `This is not valid YAML: ${what}${advice}`,
      alias ? Math.max(text.indexOf(`*${alias}`), 0) : 0,
    );
  }
  if (typeof value !== "object" || Array.isArray(value))
    throw invalid("Expected a map of keys and values.", 0);

  const offsetOf = (keys: readonly PropertyKey[]): number => {
    if (keys.length === 0) return 0;
    const parent = document.getIn(keys.slice(0, -1), true);
    const node = isMap(parent)
      ? parent.items.find(({ key }) => isScalar(key) && key.value === keys.at(-1))?.key
      : document.getIn(keys, true);
    return isNode(node) && node.range ? node.range[0] : offsetOf(keys.slice(0, -1));
  };
  const file: YamlFile = { path, value: value as YamlFile["value"], locate: (...keys) => at(offsetOf(keys)) };
  return { file, document };
}
