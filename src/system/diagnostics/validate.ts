import type * as z from "zod/mini";
import { toDotPath } from "zod/v4/core";
import en from "zod/v4/locales/en.js";
import { type Problem, UsageError } from "./diagnostic.ts";
import type { StandardSchema } from "./standard-schema.ts";
import { suggest } from "./suggest.ts";

type Issue = z.core.$ZodIssue;
type Checked<T> = { readonly value: T } | Pick<Problem, "message" | "hint">;

const ASYNCHRONOUS = {
  message: "the schema is asynchronous.",
  hint: "Make the asynchronous check in the plugin's apply.",
};

/** Checks what a person wrote against a schema. The error names the key and, with Zod, suggests a correction. */
export function validate<T>(
  schema: StandardSchema<T>,
  value: unknown,
  subject: { code: string; what: string; file?: string },
): T {
  const outcome = isZod(schema) ? checkZod(schema, value) : checkStandard(schema, value);
  if ("value" in outcome) return outcome.value;
  throw new UsageError({
    code: subject.code,
    message: `${subject.what}: ${outcome.message}`,
    hint: outcome.hint,
    ...(subject.file && { location: { file: subject.file } }),
  });
}

/** True of Zod 4, and of a Zod so old that it is no Standard Schema. */
function isZod<T>(schema: StandardSchema<T>): schema is StandardSchema<T> & z.ZodMiniType<T> {
  const object = Object(schema);
  return "safeParse" in object && ("_zod" in object || !("~standard" in object));
}

function checkZod<T>(schema: z.ZodMiniType<T>, value: unknown): Checked<T> {
  try {
    const result = schema.safeParse(value, { error: en().localeError, reportInput: true });
    return result.success ? { value: result.data } : explain(schema, mostSpecific(result.error.issues));
  } catch (error) {
    // By its message, since the schema may come from another copy of Zod.
    if (String(error).includes("Promise during synchronous parse")) return ASYNCHRONOUS;
    throw error;
  }
}

function checkStandard<T>(schema: StandardSchema<T>, value: unknown): Checked<T> {
  if (!("~standard" in Object(schema))) {
    return {
      message: "the schema is not a Standard Schema.",
      hint: 'Pass one such as z.strictObject({ ... }), with z from "zod".',
    };
  }
  const result = schema["~standard"].validate(value);
  if (result instanceof Promise) {
    // Nothing awaits it, and an unhandled rejection would end the process.
    result.catch(() => {});
    return ASYNCHRONOUS;
  }
  if (!result.issues) return { value: result.value };
  const { path = [], message = "" } = result.issues[0] ?? {};
  return notValid(
    Array.from(path, (segment) => (typeof segment === "object" ? segment.key : segment)),
    message,
  );
}

function nameOf(path: readonly PropertyKey[]): string {
  return path.length > 0 ? `"${toDotPath(path)}"` : "the value";
}

function notValid(path: readonly PropertyKey[], reason: string): Pick<Problem, "message" | "hint"> {
  return {
    message: `${nameOf(path)} is not valid. ${reason.replace(/\.$/, "")}.`,
    hint: `Correct ${nameOf(path)}, or remove it.`,
  };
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
  if (issue.code === "invalid_value") {
    return {
      message: `${nameOf(issue.path)} cannot be ${JSON.stringify(issue.input)}.`,
      hint: suggest(String(issue.input), issue.values.map(String)),
    };
  }
  return notValid(issue.path, issue.message);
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
