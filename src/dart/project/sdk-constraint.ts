import Range from "semver/classes/range.js";
import valid from "semver/functions/valid.js";
import validRange from "semver/ranges/valid.js";
import type { Problem } from "../../system/diagnostics/diagnostic.ts";
import { isRecord } from "../../system/records.ts";
import type { Pubspec } from "./pubspec.ts";

/** The versions of the SDKs that a build would use. */
export interface SdkVersions {
  readonly dart: string;
  readonly flutter?: string | undefined;
}

/** The constraints under `environment` that rule out these SDKs, so that pub would refuse the package. */
export function unmetConstraints({ file, document }: Pubspec, { dart, flutter }: SdkVersions): Problem[] {
  const environment = isRecord(document.environment) ? document.environment : {};
  const check = (
    name: string,
    version: string | undefined,
    written: unknown,
    asPubReads: Reading,
  ): Problem[] => {
    // An SDK that is no release calls itself 0.0.0, and pub has the better message for a malformed constraint.
    if (typeof written !== "string" || !version || !valid(version) || version.startsWith("0.0.0")) return [];
    const range = validRange(asPubReads(written.replace(/(?<=\d)(?=[<>])/g, " ")));
    if (range === null || new Range(range, { includePrerelease: true }).test(version)) return [];
    return [
      {
        code: "sdk-constraint-unmet",
        message: `${file} needs ${name} ${written}, and the SDK that was found is ${version}.`,
        hint: `Choose another SDK with ${flutter ? "--flutter-sdk" : "--dart-sdk"}, or change "environment" in the pubspec.`,
      },
    ];
  };
  return [
    ...check("Dart", dart, environment.sdk, allowDart3),
    ...check("Flutter", flutter, environment.flutter, lowerBoundOnly),
  ];
}

type Reading = (constraint: string) => string;

/** Dart 3 runs any package with null safety, which came in 2.12. */
function allowDart3(constraint: string): string {
  const hasNullSafety = /^(\^|>=?)\s*2\.(1[2-9])\./.test(constraint);
  return hasNullSafety
    ? constraint.replace(/^\^(\S+)/, ">=$1 <3.0.0").replace(/<\s*3\.0\.0$/, "<4.0.0")
    : constraint;
}

/** For most packages, pub ignores an upper bound on Flutter. */
function lowerBoundOnly(constraint: string): string {
  return constraint.replace(/<.*/, "").replace(/^\^?(?=\d)/, ">=");
}
