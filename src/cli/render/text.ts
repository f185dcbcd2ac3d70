import { isAbsolute, relative } from "node:path";
import picocolors from "picocolors";
import prettyBytes from "pretty-bytes";

export type Colors = ReturnType<typeof picocolors.createColors>;

export function colorsFor(stream: NodeJS.WriteStream): Colors {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  const forced = FORCE_COLOR !== undefined && FORCE_COLOR !== "0";
  return picocolors.createColors(!NO_COLOR && (forced || (stream.isTTY === true && TERM !== "dumb")));
}

export function showBytes(bytes: number): string {
  return prettyBytes(bytes);
}

export function showDuration(ms: number): string {
  return ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`;
}

/** Relative to the current folder if it lies in it. */
export function showPath(path: string): string {
  const way = isAbsolute(path) ? relative(process.cwd(), path) : path;
  return way === "" ? "." : way.startsWith("..") ? path : way;
}

/** For a person to read and paste. dart-build itself never hands a command to a shell. */
export function showCommand(argv: readonly string[]): string {
  const quote = (arg: string): string =>
    process.platform === "win32" ? `"${arg.replaceAll('"', '\\"')}"` : `'${arg.replaceAll("'", "'\\''")}'`;
  return argv.map((arg) => (/^[\w@%+=:,./-]+$/.test(arg) ? arg : quote(arg))).join(" ");
}
