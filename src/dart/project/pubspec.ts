import { resolve } from "node:path";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { isRecord } from "../../system/records.ts";
import { readYamlFile } from "./yaml-file.ts";

export interface Pubspec {
  readonly file: string;
  readonly name: string;
  /** The whole document, for the keys that a plugin cares about. */
  readonly document: Readonly<Record<string, unknown>>;
}

export function readPubspec(file: string): Pubspec {
  const document = readYamlFile(file).value;
  if (typeof document.name !== "string") {
    throw new BuildError({
      code: "pubspec-invalid",
      message: 'The pubspec has no "name".',
      hint: 'Add a line such as "name: my_app".',
      location: { file },
    });
  }
  return { file, name: document.name, document };
}

export function dependsOnFlutter({ document }: Pubspec): boolean {
  return sourcesOfDependencies(document).some((source) => isRecord(source) && source.sdk === "flutter");
}

/** The folders of the packages that its `dependencies` name by path. */
export function pathDependencies({ file, document }: Pubspec): string[] {
  return sourcesOfDependencies(document).flatMap((source) =>
    isRecord(source) && typeof source.path === "string" ? resolve(file, "..", source.path) : [],
  );
}

function sourcesOfDependencies({ dependencies }: Pubspec["document"]): unknown[] {
  return isRecord(dependencies) ? Object.values(dependencies) : [];
}
