import { basename, extname } from "node:path";
import { type Document, isAlias, isMap, isScalar } from "yaml";
import { readYamlDocument } from "../dart/project/yaml-file.ts";
import { UsageError } from "../system/diagnostics/diagnostic.ts";
import { encodingProblem } from "../system/files/text.ts";
import { isRecord } from "../system/records.ts";

const NAME = "dart-build";

/** The config in a JSON or YAML file, or under the key in a `package.json`. JSON is YAML, so one reader does. */
export function readDataConfig(path: string): unknown {
  const { file, document } = readYamlDocument(path);
  const isPackage = basename(path, extname(path)) === "package";
  const config = isPackage ? file.value[NAME] : file.value;
  if (!isRecord(config)) return config;
  if (isRecord(config.defines))
    restoreSpelling(
      config.defines,
      document.getIn(isPackage ? [NAME, "defines"] : ["defines"], true),
      document,
    );
  const problem = encodingProblem(path, [JSON.stringify(config)]);
  if (problem) throw new UsageError({ code: "config-invalid", ...problem });
  return config;
}

/** A define is text, so one that looks like a number stays as it was written: `1.10` is not `1.1`. */
function restoreSpelling(defines: Record<string, unknown>, node: unknown, document: Document): void {
  const resolve = (item: unknown): unknown => (isAlias(item) ? item.resolve(document) : item);
  const spelling = (item: unknown): string | undefined =>
    isScalar(item) && typeof item.value === "number" ? item.source : undefined;
  const map = resolve(node);
  for (const pair of isMap(map) ? map.items : []) {
    const key = resolve(pair.key);
    const parsed = String(isScalar(key) && key.value);
    if (!Object.hasOwn(defines, parsed)) continue;
    const value = spelling(resolve(pair.value)) ?? defines[parsed];
    if (spelling(key) !== undefined) delete defines[parsed];
    defines[spelling(key) ?? parsed] = value;
  }
}
