import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { isInside, posixRelative } from "../../system/files/paths.ts";

const escaped = (text: string, special: RegExp): string => text.replace(special, encodeURIComponent);

/** A workflow command, with which GitHub Actions shows a problem at its line. Paths count from the checkout. */
export function formatAnnotation({ severity, code, message, hint, location }: Diagnostic): string {
  const root = process.env.GITHUB_WORKSPACE ?? process.cwd();
  const place = location && isInside(root, location.file) ? location : undefined;
  const file = place && posixRelative(root, place.file);
  const properties = Object.entries({
    file,
    line: place?.line,
    col: place?.column,
    title: `dart-build ${code}`,
  }).flatMap(([key, value]) => (value ? `${key}=${escaped(String(value), /[%\r\n:,]/g)}` : []));
  return `::${severity} ${properties.join(",")}::${escaped(hint ? `${message}\n${hint}` : message, /[%\r\n]/g)}`;
}
