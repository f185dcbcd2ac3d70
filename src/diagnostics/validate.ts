import type * as z from "zod/mini";
import { toDotPath } from "zod/v4/core";
import en from "zod/v4/locales/en.js";
import { type Problem, UsageError } from "./diagnostic.ts";
import { suggest } from "./suggest.ts";

type Issue = z.core.$ZodIssue;

/** Checks what a person wrote against a schema. The error names the key and, for a slip, what was meant. */
export function validate<T>(
  schema: z.ZodMiniType<T>,
  value: unknown,
  subject: { code: string; what: string; file?: string },
): T {
  const result = schema.safeParse(value, { error: en().localeError, reportInput: true });
  if (result.success) return result.data;
  const { message, hint } = explain(schema, mostSpecific(result.error.issues));
  throw new UsageError({
    code: subject.code,
    message: `${subject.what}: ${message}`,
    hint,
    ...(subject.file && { location: { file: subject.file } }),
  });
}

/** A misspelt key also shows as a missing one, and a union fails in every branch: pick the telling issue. */
function mostSpecific(issues: readonly Issue[]): Issue {
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? (issues[0] as Issue);
  if (issue.code !== "invalid_union") return issue;
  const branch = issue.errors.find(
    ([first]) => first && (first.path.length > 0 || first.code === "unrecognized_keys"),
  );
  if (!branch) return issue;
  const inner = mostSpecific(branch);
  return { ...inner, path: [...issue.path, ...inner.path] };
}

function explain(schema: z.ZodMiniType, issue: Issue): Pick<Problem, "message" | "hint"> {
  if (issue.code === "unrecognized_keys") {
    const [key = ""] = issue.keys;
    return {
      message: `unknown key "${toDotPath([...issue.path, key])}".`,
      hint: suggest(key, keysAt(schema, issue.path)),
    };
  }
  const where = issue.path.length > 0 ? `"${toDotPath(issue.path)}"` : "the value";
  if (issue.code === "invalid_value") {
    return {
      message: `${where} cannot be ${JSON.stringify(issue.input)}.`,
      hint: suggest(String(issue.input), issue.values.map(String)),
    };
  }
  return { message: `${where} is not valid. ${issue.message}.`, hint: `Correct ${where}, or remove it.` };
}

/** The keys that the object at `path` may have. */
function keysAt(schema: z.core.$ZodType, path: readonly PropertyKey[]): string[] {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  const [head, ...rest] = path;
  if ("innerType" in def) return keysAt(def.innerType, path);
  switch (def.type) {
    case "object": {
      if (head === undefined) return Object.keys(def.shape);
      const child = def.shape[String(head)];
      return child ? keysAt(child, rest) : [];
    }
    case "array":
      return keysAt(def.element, rest);
    case "record":
      return keysAt(def.valueType, rest);
    case "union":
      return def.options.flatMap((option) => keysAt(option, path));
    case "pipe":
      return keysAt(def.in, path);
    default:
      return [];
  }
}
