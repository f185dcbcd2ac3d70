import type { Problem } from "../../system/diagnostics/diagnostic.ts";

/** One of the tests that the VM makes as it loads a program. */
export type Check = {
  readonly name: string;
  /** What was found, what is wrong, or why it could not be told. */
  readonly detail: string;
  /** Set if the file holds code for several CPUs. */
  readonly cpu?: string;
} & (
  | { readonly status: "passed" | "unchecked" }
  | { readonly status: "failed"; readonly code: string; readonly hint: string }
);

export function passed(name: string, detail: string): Check {
  return { name, status: "passed", detail };
}

export function unchecked(name: string, detail: string): Check {
  return { name, status: "unchecked", detail };
}

export function failed(name: string, { code, message, hint = "" }: Problem): Check {
  return { name, status: "failed", detail: message, code, hint };
}

export function problemsOf(checks: readonly Check[]): Problem[] {
  return checks.flatMap((check) =>
    check.status === "failed" ? [{ code: check.code, message: check.detail, hint: check.hint }] : [],
  );
}

/** Text from a damaged file, made safe to print. */
export function printable(text: string): string {
  return text.slice(0, 400).replace(/[^ -~]/g, "?");
}
