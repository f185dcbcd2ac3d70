import { cosmiconfig } from "cosmiconfig";
import { readYamlFile } from "../project/yaml-file.ts";

/** The config in a JSON or YAML file, or under the key in a `package.json`. JSON is YAML, so one reader does. */
export async function readDataConfig(file: string): Promise<unknown> {
  const data = (path: string): unknown => readYamlFile(path).value;
  const explorer = cosmiconfig("dart-build", {
    cache: false,
    loaders: { ".json": data, ".yaml": data, ".yml": data, noExt: data },
  });
  return (await explorer.load(file))?.config;
}
