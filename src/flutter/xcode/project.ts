import { basename, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import JSON5 from "json5";
import { parseOpenStep } from "plist";
import { UsageError } from "../../system/diagnostics/diagnostic.ts";
import { isFile } from "../../system/files/paths.ts";
import { manualPage } from "../../system/installation.ts";
import { isRecord } from "../../system/records.ts";

type Fields = Record<string, unknown>;

/** One of the two forms in which Xcode keeps a project. */
interface Format {
  parse(text: string): unknown;
  /** The build phases of each target, in the order in which they run. */
  phases(project: Fields): Fields[][];
  /** The key of a phase's script, which is a string or a list of lines. */
  readonly script: string;
}

const fields = (value: unknown): Fields => (isRecord(value) ? value : {});
const list = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

const FORMATS: Readonly<Record<string, Format>> = {
  "project.pbxproj": {
    parse: parseOpenStep,
    phases: ({ objects }) =>
      Object.values(fields(objects)).map((object) =>
        list(fields(object).buildPhases).map((id) => fields(fields(objects)[String(id)])),
      ),
    script: "shellScript",
  },
  "project.xcproj": {
    parse: JSON5.parse,
    phases: ({ targets }) => list(targets).map((target) => list(fields(target)["build-phases"]).map(fields)),
    script: "script",
  },
};

/** A comment or a quoted string, in either format. */
const TOKEN = /\/\*.*?\*\/|\/\/[^\r\n]*|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/gs;

/** The file that describes the project in an `.xcodeproj` folder. */
export function projectFileIn(folder: string): string | undefined {
  return Object.keys(FORMATS)
    .map((name) => join(folder, name))
    .find(isFile);
}

/** The scripts of each target that has any, in the order in which they run. */
export function scriptsByTarget(text: string, file: string): string[][] {
  const format = formatOf(file);
  return format
    .phases(parseProject(text, format))
    .map((phases) =>
      phases.flatMap(({ [format.script]: script }) => (script ? [script].flat().join("\n") : [])),
    )
    .filter((scripts) => scripts.length > 0);
}

/** The project with its scripts edited. Only those strings are replaced, so the rest of the file stays byte for byte. */
export function editScripts(text: string, file: string, edit: (script: string) => string): string {
  const format = formatOf(file);
  const project = parseProject(text, format);
  const changes = new Map<unknown, string>();
  const editText = (before: unknown): unknown => {
    const after = typeof before === "string" ? edit(before) : before;
    if (after !== before) changes.set(before, after as string);
    return after;
  };
  for (const phase of new Set(format.phases(project).flat())) {
    const script = phase[format.script];
    if (script) phase[format.script] = Array.isArray(script) ? script.map(editText) : editText(script);
  }
  if (changes.size === 0) return text;
  const edited = text.replace(TOKEN, (token) => {
    const after = !token.startsWith("/") && changes.get(format.parse(token));
    return after ? JSON.stringify(after) : token;
  });
  if (isDeepStrictEqual(parseProject(edited, format), project)) return edited;
  throw new UsageError({
    code: "wiring-failed",
    message: "The Xcode project cannot be edited without rewriting the whole file.",
    hint: `Edit its phases in Xcode, as ${manualPage("integration.md")} shows.`,
  });
}

function formatOf(file: string): Format {
  return FORMATS[basename(file)] as Format;
}

function parseProject(text: string, format: Format): Fields {
  try {
    return fields(format.parse(text));
  } catch (cause) {
    throw new UsageError({
      code: "xcode-project-invalid",
      message: `The Xcode project could not be read: ${cause instanceof Error ? cause.message : cause}`,
      hint: "Check that Xcode opens it. A merge may have left conflict markers in it.",
      cause,
    });
  }
}
