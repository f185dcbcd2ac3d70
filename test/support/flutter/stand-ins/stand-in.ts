import { spawnSync } from "node:child_process";
import { appendFileSync } from "node:fs";
import { join } from "node:path";

/** What the launcher hands to the `main` of each stand-in. */
export interface Call<Settings = undefined> {
  /** The test Flutter SDK that holds the stand-in. */
  root: string;
  /** The launcher's path inside that SDK. */
  program: string;
  args: string[];
  settings: Settings;
}

export const CALL_LOG = "calls.jsonl";

/** One append of one line, so calls that run side by side do not mix. */
export function record({ root, program, args }: Call<unknown>, stdin?: string) {
  appendFileSync(join(root, CALL_LOG), `${JSON.stringify({ program, args, cwd: process.cwd(), stdin })}\n`);
}

export function fail(message: string, status = 1): never {
  process.stderr.write(`${message}\n`);
  process.exit(status);
}

/** Runs a real program, and ends the stand-in if that fails. */
export function runReal(command: string, args: string[], env = process.env) {
  const { status, error } = spawnSync(command, args, { stdio: "inherit", env });
  if (error) fail(`${command}: ${error.message}`, 127);
  if (status !== 0) process.exit(status ?? 1);
}
