import { execa } from "execa";
import { expect, onTestFinished, vi } from "vitest";
import { cliPath, testEnv } from "../support/cli.ts";

/** The VM itself may print this if a program ends while its service is still starting. */
export const withoutServiceError = (text: string) =>
  text.replace(/\n?Error in vm-service shutdown: HttpException.*(\n(#\d|<asynchronous).*)*\n{0,2}/g, "");

/** Starts a command that keeps running, and lets a test wait for what it prints. It is ended with the test. */
export function live(cwd: string, argv: string[], env = {}) {
  const child = execa(argv[0], argv.slice(1), { cwd, env: { ...testEnv, ...env }, reject: false, all: true });
  const seen = { stdout: "", all: "" };
  child.stdout.on("data", (text) => {
    seen.stdout = withoutServiceError(seen.stdout + text);
  });
  child.all.on("data", (text) => {
    seen.all = withoutServiceError(seen.all + text);
  });
  onTestFinished(async () => {
    child.kill();
    await child;
  });
  const read = { stdout: 0, all: 0 };

  /** The first match after the previous one. */
  async function next(pattern: RegExp, stream: "stdout" | "all" = "all") {
    const find = () => pattern.exec(seen[stream].slice(read[stream]));
    await vi
      .waitUntil(() => find() ?? (child.all.readableEnded || undefined), { timeout: 120_000, interval: 10 })
      .catch(() => undefined);
    const match = find();
    expect(
      match,
      `${pattern} was not in:\n${seen[stream].slice(read[stream])}\n-- of --\n${seen.all}`,
    ).not.toBeNull();
    read[stream] += match.index + match[0].length;
    return match;
  }
  return { child, pid: child.pid, seen, next, type: (text: string) => child.stdin.write(text) };
}

export const liveCli = (cwd: string, args: string[], env = {}) =>
  live(cwd, [process.execPath, cliPath, ...args], env);
