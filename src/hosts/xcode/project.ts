import { isDeepStrictEqual } from "node:util";
import { build, parse } from "@bacons/xcode/json";
import { UsageError } from "../../api.ts";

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

/**
 * The project with each line of its scripts edited. The library would also sort and indent the whole file anew,
 * so only the lines that it changes are carried over, if the result then reads the same as the library's own.
 */
export function editScripts(text: string, edit: (line: string) => string): string {
  const project = parseProject(text);
  const before = build(project).split("\n");
  for (const object of Object.values(objectsOf(project))) {
    const script = object.shellScript;
    if (script !== undefined)
      object.shellScript = Array.isArray(script) ? script.map(edit) : String(script).replace(/.+/g, edit);
  }
  const rewritten = build(project);
  if (rewritten === before.join("\n")) return text;
  let carried = text;
  for (const [index, line] of rewritten.split("\n").entries()) {
    const [from, to] = [valueIn(before[index] ?? ""), valueIn(line)];
    if (from !== to) carried = carried.replace(from, () => to);
  }
  return isDeepStrictEqual(parseProject(carried), project) ? carried : rewritten;
}

/** The quoted string in a line of the library's output. */
function valueIn(line: string): string {
  return /".*"/.exec(line)?.[0] ?? "";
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
