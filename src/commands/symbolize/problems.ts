import type { Found } from "../../dart/symbols/find.ts";
import { type Diagnostic, UsageError } from "../../system/diagnostics/diagnostic.ts";
import type { RawFrame, Unread } from "./log.ts";

const BROWSER_FRAME = /\.js:\d+:\d+|wasm-function\[\d+\]/;

export function noTrace(log: string): UsageError {
  if (BROWSER_FRAME.test(log)) {
    return new UsageError({
      code: "web-file-unsupported",
      message: "This is a browser's stack trace, and dart-build reads only those of Dart's VM.",
      hint: "Give the source maps in build/symbols to your crash reporter, or to the browser's developer tools.",
    });
  }
  return new UsageError({
    code: "crash-has-no-trace",
    message:
      "The text has no frame of Dart code with an address, as Dart, Crashlytics, Android or Apple write one.",
    hint: "For short names without addresses, pass that build's obfuscation.json as --symbols.",
  });
}

export function tooManyFrames(limit: number): UsageError {
  return new UsageError({
    code: "crash-unreadable",
    message: `The log has more than ${limit.toLocaleString("en")} frames.`,
    hint: "Pass the part of it that holds the crash.",
  });
}

export function noBuildId({ lineNumber }: RawFrame): Diagnostic {
  return {
    code: "crash-has-no-build-id",
    severity: "error",
    message: `Nothing tells which build the trace at line ${lineNumber} is from.`,
    hint: "Pass --symbols with the .symbols file of the release that crashed, or include the trace's header if the log has one.",
  };
}

export function noSymbols(id: string | undefined, place: string, all: readonly Found[]): Diagnostic {
  const others = all
    .slice(0, 5)
    .map(({ path, buildId }) => `\n${path} is for ${buildId ?? "an unknown build"}.`);
  return {
    code: "symbols-mismatch",
    severity: "error",
    message:
      id === undefined
        ? `${place} holds no debug information for the addresses in the trace.`
        : `The trace is from build ${id}, and ${place} has no symbols of that build.${others.join("")}`,
    hint: "Pass the symbols or the dSYM of the release that crashed. Building its sources again, with the same SDK and options, also gives them.",
  };
}

export function misfit({ path }: Found): Diagnostic {
  return {
    code: "symbols-mismatch",
    severity: "error",
    message: `The trace has an address at which ${path} has no code, so it is from another build.`,
    hint: "Pass the symbols or the dSYM of the release that crashed.",
  };
}

export function unchecked({ path }: Found): Diagnostic {
  return {
    code: "symbols-unchecked",
    severity: "info",
    message: `The log has no build id, so these names are right only if ${path} is from the release that crashed.`,
  };
}

export function ambiguous(candidates: readonly Found[]): Diagnostic {
  return {
    code: "symbols-ambiguous",
    severity: "error",
    message:
      "Several releases have this very machine code, and their symbols give the trace different lines or names.",
    hint: `Pass the file of the release that crashed as --symbols. From the newest to the oldest:\n${candidates.map(({ path }) => path).join("\n")}`,
  };
}

export function unreadFrames({ count, firstLine }: Unread): Diagnostic {
  const first = `line ${firstLine}`;
  return {
    code: "crash-frames-unread",
    severity: "error",
    message:
      count === 1
        ? `The frame at ${first} could not be read.`
        : `${count} frames could not be read. The first is at ${first}.`,
    hint: "Check that each frame is whole and on one line, and that the symbols are those of the release that crashed.",
  };
}
