import { once } from "node:events";
import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { ENGINE, layOutFlutterSdk } from "../../support/flutter/layout.ts";
import { engine, installEngine } from "./install.ts";

/** What the engine's tests and its benchmark need on PATH. */
export const ENGINE_TOOLS = ["python3", "clang", "ld.lld", "llvm-nm", "unshare"];

/** `gtk` starts an app as Flutter's Linux runner does, and `symbol` as Android does. */
export type Host = "gtk" | "symbol";

/** An output folder of a release build for Linux, and the library to start if it is not that folder's own. */
export interface App {
  directory: string;
  library?: string;
}

export const libraryIn = (directory: string) => join(directory, "lib/libapp.so");

/** Fills the empty folder `dir` with a Flutter SDK around the real engine, and with the two programs that start it. */
export async function setUpEngine(dir: string) {
  await installEngine();
  const flutterRoot = join(dir, "flutter");
  mkdirSync(flutterRoot);
  layOutFlutterSdk(flutterRoot, engine.dart, join(import.meta.dirname, "ui"));
  symlinkSync(engine.library, join(flutterRoot, ENGINE, "linux-x64-release/libflutter_linux_gtk.so"));

  const { stdout: symbols } = await execa("llvm-nm", ["--defined-only", engine.library]);
  const offset = /^(\w+) \w FlutterEngineRun$/m.exec(symbols)[1];
  for (const host of ["gtk", "symbol"]) {
    await execa("clang", [
      ...[join(import.meta.dirname, `${host}-host.c`), `-DRUN_OFFSET=0x${offset}`, "-o", join(dir, host)],
      ...[engine.library, `-Wl,-rpath,${dirname(engine.library)}`, "-l:libgtk-3.so.0"],
    ]);
  }

  /** Runs the app, without a network, until it exits or the engine reports that it cannot go on. */
  async function run(host: Host, { directory, library = libraryIn(directory) }: App, env = {}) {
    const args = [library, join(directory, "flutter_assets"), engine.icuData];
    const child = execa("unshare", ["--map-root-user", "--net", join(dir, host), ...args], {
      cwd: dir,
      // A hook's library is opened by its bare name. Flutter's runner finds it through its run path.
      env: {
        HOME: dir,
        PATH: process.env.PATH,
        LD_LIBRARY_PATH: join(directory, "native_assets"),
        NO_AT_BRIDGE: "1",
        ...env,
      },
      extendEnv: false,
      all: true,
      reject: false,
      timeout: 60_000,
    });
    child.all.on("data", (chunk) => {
      // The runner keeps its window open after this.
      if (String(chunk).includes("Failed to start Flutter engine")) child.kill();
    });
    const result = await child;
    if (result.timedOut) throw new Error(`The app did not end:\n${result.all}`);
    return result;
  }
  return { flutterRoot, run };
}

/** Starts an X server for the GTK host, on a display that is free. */
export async function startDisplay() {
  const server = execa("Xvfb", ["-displayfd", "1", "-nolisten", "tcp", "-noreset"], { reject: false });
  const [number] = await Promise.race([
    once(server.stdout, "data"),
    server.then(({ stderr }) => Promise.reject(new Error(`Xvfb ended: ${stderr}`))),
  ]);
  return {
    env: { DISPLAY: `:${String(number).trim()}` },
    async stop() {
      server.kill();
      await server;
    },
  };
}
