import { createReadStream } from "node:fs";
import { resolve } from "node:path";
import { loadSettings } from "../../builds.ts";
import type { BuildOptions } from "../../config/schema.ts";
import { UsageError } from "../../system/diagnostics/diagnostic.ts";
import { status } from "../../system/files/status.ts";
import { decodeText } from "../../system/files/text.ts";
import { isRecord } from "../../system/records.ts";
import { ipsAsText } from "./ips.ts";

const MAX_LOG_MB = 64;

/** The text of a file, or of standard input. */
export async function readLog(file: string | undefined): Promise<string> {
  const refuse = (why: string): UsageError =>
    new UsageError({
      code: "crash-unreadable",
      message: `Cannot read ${file ?? "standard input"}: ${why}.`,
      hint: `Name a text file of at most ${MAX_LOG_MB} MB that holds the stack trace, or pipe it in.`,
    });
  if (file === undefined && process.stdin.isTTY) throw refuse("it is a terminal");
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of file === undefined ? process.stdin : createReadStream(file)) {
      size += chunk.length;
      if (size > MAX_LOG_MB * 1e6) throw new Error("it is too large");
      chunks.push(chunk);
    }
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw refuse(
      code === "ENOENT" ? "there is no such file" : code === "EISDIR" ? "it is a folder" : message,
    );
  }
  // Through a terminal on Windows, adb ends a line with two carriage returns.
  const text = decodeText(Buffer.concat(chunks)).replace(/\r{1,2}\n|\r/g, "\n");
  return ipsAsText(text) ?? text;
}

export interface SymbolsOptions extends Pick<BuildOptions, "config" | "flavor"> {
  /** A folder to search, a file of debug information, or a name map. Default: the config's `splitDebugInfo`. */
  readonly symbols?: string;
}

export async function placeOfSymbols({ symbols, config, flavor }: SymbolsOptions): Promise<string> {
  const place = symbols ?? (await configuredPlace({ config, flavor }));
  if (place !== undefined && status(place)) return resolve(place);
  throw new UsageError({
    code: "symbols-not-found",
    message: place === undefined ? 'The config has no "splitDebugInfo".' : `There is no ${place}.`,
    hint: "Pass --symbols with the folder that --split-debug-info named in the build, or with the name map in build/symbols.",
  });
}

async function configuredPlace(given: BuildOptions): Promise<string | undefined> {
  const { options, loaded } = await loadSettings(given);
  const entries: readonly unknown[] = loaded?.config.plugins ?? [];
  const aot: unknown = entries.filter(Array.isArray).find(([name]) => name === "aot")?.[1];
  const own = isRecord(aot) && typeof aot.splitDebugInfo === "string" ? aot.splitDebugInfo : undefined;
  return options.splitDebugInfo ?? (own && resolve(options.baseDir, own));
}
