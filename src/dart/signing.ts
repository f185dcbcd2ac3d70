import { MissingToolError, type Problem } from "../system/diagnostics/diagnostic.ts";
import { type Environment, findOnPath } from "../system/processes/environment.ts";
import type { ToolCall } from "../system/processes/tool.ts";

/** The identity of a signature that needs no certificate. */
export const AD_HOC = "-";

export function findCodesign(env: Environment): string | undefined {
  return findOnPath("codesign", env);
}

/** Throws if Apple's codesign is missing. `problem` says what to do about that. */
export function requireCodesign(env: Environment, problem: Partial<Problem>): string {
  const command = findCodesign(env);
  if (command) return command;
  throw new MissingToolError({
    code: "codesign-missing",
    message: "Signing needs Apple's codesign, which was not found.",
    ...problem,
  });
}

/** Signs the file or framework at `path`, in place of any signature that it has. */
export function codesignCall(
  command: string,
  identity: string,
  path: string,
  flags: readonly string[] = [],
): ToolCall {
  return { tool: "codesign", command, args: ["--force", "--sign", identity, ...flags, path] };
}
