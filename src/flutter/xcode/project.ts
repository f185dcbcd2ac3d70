import { isDeepStrictEqual } from "node:util";
import { build, parse } from "@bacons/xcode/json";
import { UsageError } from "../../system/diagnostics/diagnostic.ts";

interface ProjectObject {
  shellScript?: string | string[];
  buildPhases?: string[];
}

type Project = ReturnType<typeof parse>;

/** The scripts of each target in a `project.pbxproj`, in the order in which they run, without their comments. */
export function scriptsByTarget(text: string): string[][] {
  const objects = objectsOf(parseProject(text));
  return Object.values(objects).flatMap(({ buildPhases }) => {
    const scripts = (buildPhases ?? []).map((id) => [objects[id]?.shellScript ?? []].flat().join("\n"));
    return buildPhases ? [scripts.map((script) => script.replace(/^\s*#.*/gm, ""))] : [];
  });
}

/** A comment, or a quoted string. */
const TOKEN = /\/\*.*?\*\/|\/\/[^\n]*|"(?:[^"\\]|\\.)*"/gs;

/**
 * The project with each line of its scripts edited. The library would also sort and indent the whole file anew,
 * so only the strings that it changes are carried over, and the result must read the same as the library's own.
 */
export function editScripts(text: string, edit: (line: string) => string): string {
  const project = parseProject(text);
  const changes = new Map<unknown, string>();
  const editText = (before: string): string => {
    const after = String(before).replace(/.+/g, (line) => edit(line));
    if (after === String(before)) return before;
    changes.set(before, after);
    return after;
  };
  for (const object of Object.values(objectsOf(project))) {
    const script = object.shellScript;
    if (script !== undefined)
      object.shellScript = Array.isArray(script) ? script.map(editText) : editText(script);
  }
  if (changes.size === 0) return text;
  const carried = text.replace(TOKEN, (token) => {
    const after = token.includes("flutter_tools") && token.startsWith('"') && changes.get(unquote(token));
    return after ? quote(after) : token;
  });
  if (isDeepStrictEqual(parseProject(carried), project)) return carried;
  throw new UsageError({
    code: "wiring-failed",
    message: "The Xcode project cannot be edited without rewriting the whole file.",
    hint: "Edit its phases in Xcode, as docs/integration.md shows.",
  });
}

function unquote(token: string): unknown {
  return parse(`{ rootObject = ${token}; }`).rootObject;
}

function quote(text: string): string {
  return /".*"/s.exec(build({ objects: {}, text } as Project))?.[0] ?? "";
}

function objectsOf(project: Project): Record<string, ProjectObject> {
  return (project.objects ?? {}) as Record<string, ProjectObject>;
}

function parseProject(text: string): Project {
  try {
    return parse(text.replace(/^\uFEFF/, ""));
  } catch (cause) {
    throw new UsageError({
      code: "xcode-project-invalid",
      message: `The Xcode project could not be read: ${cause instanceof Error ? cause.message : cause}`,
      hint: "Check that Xcode opens it. A merge may have left conflict markers in it.",
      cause,
    });
  }
}
