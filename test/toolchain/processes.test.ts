import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { runTool } from "../../src/system/processes/tool.ts";
import { cli } from "../support/cli.ts";
import { tempDir } from "../support/files.ts";
import { childrenOf, isRunning } from "../support/processes.ts";
import { configWith, helloProject } from "../support/programs.ts";

async function allEnd(pids: number[]) {
  onTestFinished(() => {
    for (const pid of pids.filter(isRunning)) process.kill(pid, "SIGKILL");
  });
  await vi.waitFor(() => expect(pids.filter(isRunning)).toEqual([]), { timeout: 20_000 });
}

const pidsIn = (file: string) =>
  vi.waitFor(() => JSON.parse(readFileSync(file, "utf8")) as number[], { timeout: 120_000 });

/** A tool that starts a helper, which shares its output, and writes both ids to a file. */
function toolWithHelper(file: string, then = "") {
  const script = `const helper = child_process.spawn("sleep", ["600"], { stdio: "inherit" });
    fs.writeFileSync(process.argv[1], JSON.stringify([process.pid, helper.pid])); ${then}`;
  return { tool: "slow", command: process.execPath, args: ["-e", script, file], spawnsChildren: true };
}

describe("a tool and all that it started are ended", () => {
  test.each(["", "process.exit()"])("when it is cancelled (%s)", async (then) => {
    const [file, abort] = [join(tempDir(), "pids"), new AbortController()];
    const result = runTool(toolWithHelper(file, then), abort.signal);
    const pids = await pidsIn(file);
    if (then) await allEnd(pids.slice(0, 1));
    expect(pids.filter(isRunning)).toEqual(then ? pids.slice(1) : pids);
    abort.abort(new Error("enough"));
    await expect(result).rejects.toThrow("enough");
    await allEnd(pids);
  });

  test("when its time is up", async () => {
    const call = { tool: "slow", command: "sh", args: ["-c", "sleep 600; :"], spawnsChildren: true };
    expect(await runTool({ ...call, timeoutMs: 200.5, allowFailure: true })).toMatchObject({
      timedOut: true,
    });
  });

  test("when dart-build is killed", async () => {
    const file = join(tempDir(), "pids");
    const step = `{ name: "slow", run: (step) => step.exec(${JSON.stringify(toolWithHelper(file))}) }`;
    const app = helloProject(configWith(`hooks.run.tapPromise("mine", (build) => build.step(${step}));`));
    const build = cli(app, ["debug", "--offline"]);
    const pids = await pidsIn(file);
    build.kill("SIGKILL");
    await allEnd(pids);
  });
});

test("a time-out too long for a timer does not end the tool at once", async () => {
  const call = { tool: "sleep", command: "sleep", args: ["0.2"], timeoutMs: Number.POSITIVE_INFINITY };
  expect(await runTool(call)).toMatchObject({ exitCode: 0 });
});

test.each([[["run"]], [["run", "--watch"]]])("no child outlives a killed %j", async (command) => {
  const file = join(tempDir(), "pids");
  const app = helloProject({
    "bin/app.dart": `import 'dart:io';
void main() { File(r'${file}').writeAsStringSync('[$pid]'); sleep(Duration(minutes: 10)); }`,
  });
  const run = cli(app, [...command, "--offline"]);
  const pids = [...(await pidsIn(file)), ...childrenOf(run.pid).map(({ pid }) => pid)];
  run.kill("SIGKILL");
  await allEnd(pids);
});

// Only Linux has /dev/full.
test.runIf(process.platform === "linux")("a tool that meets a full disk is not blamed", async () => {
  const call = { tool: "dd", command: "dd", args: ["if=/dev/zero", "of=/dev/full"], env: { LC_ALL: "C" } };
  await expect(runTool(call)).rejects.toThrow(/^The disk is full \(dd: /);
});
