// Runs under Node for Windows, in an empty folder, and prints what dart-build's rules for files and processes did there.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { writeAtomically } from "../../src/system/files/atomic.ts";
import { mirrorFolder } from "../../src/system/files/mirror.ts";
import { isInside, posixRelative } from "../../src/system/files/paths.ts";
import { Transaction } from "../../src/system/files/transaction.ts";
import { runTool } from "../../src/system/processes/tool.ts";

const read = (path: string) => readFileSync(path, "utf8");
const node = { tool: "node", command: process.execPath };

/**
 * Runs a batch file whose child says that it is alive ten times a second, for a minute. The child starts only once the
 * batch file is in its job, which on a busy machine can take longer than the start of a process.
 */
async function runBatchFile(signal?: AbortSignal) {
  const beat = "setInterval(() => require('fs').writeFileSync('beat', '' + Date.now()), 100)";
  writeFileSync("beat.cjs", `${beat}; setTimeout(process.exit, 60000);`);
  const lines = [
    "@echo off",
    "echo x> started",
    ":wait",
    "if not exist go goto wait",
    `"${process.execPath}" beat.cjs`,
  ];
  writeFileSync("slow.cmd", `${lines.join("\r\n")}\r\n`);
  const running = runTool({ tool: "slow", command: resolve("slow.cmd"), args: [] }, signal).catch(
    () => undefined,
  );
  while (!existsSync("started")) await delay(20);
  writeFileSync("go", "");
  await running;
}

async function afterFirstBeat(end: () => unknown) {
  while (!existsSync("beat")) await delay(50);
  const deadline = Date.now() + 30_000;
  await end();
  while (Date.now() < deadline) {
    const last = read("beat");
    await delay(1500);
    if (read("beat") === last) return "ended";
  }
  return "running";
}

const probes = {
  async variables() {
    const script =
      "console.log(Object.entries(process.env).filter(([name]) => /^mixed$/i.test(name)).join())";
    return (
      await runTool({ ...node, args: ["-e", script], env: { MIXED: "new" } }, undefined, {
        ...process.env,
        Mixed: "old",
      })
    ).stdout;
  },

  async cancel() {
    const abort = new AbortController();
    const running = runBatchFile(abort.signal);
    return afterFirstBeat(() => [abort.abort(), running][1]);
  },

  wait: () => runBatchFile(),

  kill() {
    const parent = spawn(process.execPath, [process.argv[1], "wait"], { stdio: "ignore" });
    return afterFirstBeat(() => parent.kill());
  },

  async arguments() {
    writeFileSync("echo.cjs", "console.log(JSON.stringify(process.argv.slice(2)))");
    writeFileSync("echo.cmd", `@"${process.execPath}" echo.cjs %*\r\n`);
    const echo = (...args: string[]) =>
      runTool({ tool: "echo", command: resolve("echo.cmd"), args }).then(
        ({ stdout }) => JSON.parse(stdout),
        ({ code }) => code,
      );
    return [await echo("a b", "x&y"), await echo('"&whoami'), await echo("x".repeat(9000))];
  },

  async running() {
    copyFileSync(process.execPath, "app.exe");
    const program = spawn(resolve("app.exe"), ["-e", "console.log(); setTimeout(() => {}, 30000)"]);
    await once(program.stdout, "data");
    writeFileSync("new.exe", "new");
    mkdirSync("backup");
    Transaction.run(resolve("backup"), (changes) =>
      changes.put(resolve("new.exe"), resolve("app.exe"), "own"),
    );
    program.kill();
    return read("app.exe");
  },

  async scanned() {
    writeFileSync("entry", "old");
    // libuv's flag UV_FS_O_EXLOCK shares the file with nobody, as a virus scanner may do.
    const script = "require('fs').openSync('entry', 0x10000000); console.log(); setTimeout(() => {}, 1000)";
    await once(spawn(process.execPath, ["-e", script]).stdout, "data");
    writeAtomically(resolve("entry"), "new");
    return read("entry");
  },

  mirror() {
    mkdirSync("real/lib", { recursive: true });
    return ["one", "two"].map((text) => {
      writeFileSync("real/lib/a.dart", text);
      mirrorFolder(resolve("real"), resolve("mirror"), ["**/*.dart"]);
      return read("mirror/lib/a.dart");
    });
  },

  paths: () => [
    isInside("C:\\App", "c:\\app\\lib"),
    isInside("C:\\app", "D:\\app"),
    posixRelative("C:\\app", "C:/app/lib/a.dart"),
  ],
};

console.log(JSON.stringify(await probes[process.argv[2]]()));
