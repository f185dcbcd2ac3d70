import type { Diagnostic, SourceLocation } from "../../../system/diagnostics/diagnostic.ts";

export const ICON_LIBRARY = "package:flutter/src/widgets/icon_data.dart";
export const KEEP_WHOLE = "keep the fonts whole with --no-tree-shake-icons";

/** The fields of an `IconData`. Tree shaking takes out those that no code reads. */
export interface Icon {
  readonly codePoint?: unknown;
  readonly fontFamily?: unknown;
  readonly fontPackage?: unknown;
}

/** The code points that the program uses, for each font family. */
export type IconsByFamily = [family: string, codePoints: number[]][];

export function groupByFamily(icons: readonly Icon[]): IconsByFamily {
  const families = new Map<string, number[]>();
  for (const { codePoint, fontFamily, fontPackage } of icons) {
    if (typeof fontFamily !== "string" || typeof codePoint !== "number") continue;
    const family = typeof fontPackage === "string" ? `packages/${fontPackage}/${fontFamily}` : fontFamily;
    const codePoints = families.get(family) ?? [];
    codePoints.push(codePoint);
    families.set(family, codePoints);
  }
  return [...families];
}

export function notConstant(location: SourceLocation | undefined): Diagnostic {
  return {
    code: "icon-not-constant",
    severity: "error",
    message: `${location ? "This" : "An"} IconData is not a constant, so there is no telling which icons the app needs.`,
    hint: `Make it const, or ${KEEP_WHOLE}.`,
    location,
  };
}
