import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { execaSync } from "execa";
import type { TypeNode } from "typescript/ast";
import {
  isInterfaceDeclaration,
  isPropertySignatureDeclaration,
  isTupleTypeNode,
  isTypeReferenceNode,
} from "typescript/ast/is";
import { API } from "typescript/sync";
import { root } from "./constants.ts";

export const HOOKS_PAGE = join(root, "docs/plugins.md");
const TABLE = /(?<=<!-- hooks: .* -->\n)[\s\S]*?(?=<!-- \/hooks -->)/;

/** The page, with its hook table made from `source`, the text of the file that declares `Hooks`. */
export function withHookTable(
  page: string,
  source = readFileSync(join(root, "src/core/hooks.ts"), "utf8"),
): string {
  if (!TABLE.test(page)) throw new Error('The page lacks "<!-- hooks: ... -->" and "<!-- /hooks -->".');
  const taps = builtInTaps();
  const rows = [
    ["Hook", "Meaning", "A tap gets", "Built-in taps"],
    ["-", "-", "-", "-"],
    ...readHooks(source).map(({ name, comment, value, rest }) => [
      `\`${name}\``,
      comment,
      [...(value ? [`**\`${value}\`**`] : []), ...rest.map((it) => `\`${it}\``)].join(", "),
      [...(taps.get(name) ?? [])]
        .sort()
        .map((it) => `\`${it}\``)
        .join(", "),
    ]),
  ];
  const input = rows
    .map((cells) => `| ${cells.map((it) => it.replaceAll("|", "\\|")).join(" | ")} |\n`)
    .join("");
  const { stdout } = execaSync("biome", ["format", "--stdin-file-path=table.md"], {
    cwd: root,
    preferLocal: true,
    input,
  });
  return page.replace(TABLE, () => `\n${stdout}\n\n`);
}

interface HookRow {
  readonly name: string;
  readonly comment: string;
  /** What a waterfall passes along. */
  readonly value: string | undefined;
  readonly rest: readonly string[];
}

function readHooks(source: string): HookRow[] {
  const api = new API({ cwd: root });
  try {
    const { statements } = api.createSourceFile("hooks.ts", source).sourceFile;
    const hooks = statements.filter(isInterfaceDeclaration).find(({ name }) => name.text === "Hooks");
    if (!hooks) throw new Error("The source declares no interface Hooks.");
    const brief = (type: TypeNode) => type.getText().replaceAll("readonly ", "").replace(/\s+/g, " ");
    return hooks.members.filter(isPropertySignatureDeclaration).map((member) => {
      const name = member.name.getText();
      const comment = /\/\*\*([\s\S]*)\*\//.exec(source.slice(member.pos, member.getStart()))?.[1];
      const types = member.type && isTypeReferenceNode(member.type) ? (member.type.typeArguments ?? []) : [];
      const isWaterfall = member.type?.getText().startsWith("Waterfall<");
      const rest = types[isWaterfall ? 1 : 0];
      if (!comment || !rest || !isTupleTypeNode(rest))
        throw new Error(
          `The hook ${name} needs a doc comment, and the type Hook<[...]> or Waterfall<Value, [...]>.`,
        );
      return {
        name,
        comment: comment.replace(/\s*\n\s*\*?\s*/g, " ").trim(),
        value: isWaterfall && types[0] ? brief(types[0]) : undefined,
        rest: rest.elements.map(brief),
      };
    });
  } finally {
    api.close();
  }
}

/** The plugins that tap each hook. A plugin's folder has its name. */
function builtInTaps(): Map<string, Set<string>> {
  const folder = join(root, "src/plugins");
  const taps = new Map<string, Set<string>>();
  for (const file of readdirSync(folder, { recursive: true, encoding: "utf8" }).sort()) {
    if (!file.endsWith(".ts")) continue;
    for (const [, hook = ""] of readFileSync(join(folder, file), "utf8").matchAll(/\bhooks\.(\w+)\s*\.tap/g))
      taps.set(hook, (taps.get(hook) ?? new Set<string>()).add(pluginOf(file)));
  }
  return taps;
}

/** The bundled transforms each have a folder inside that of the `transforms` plugin. */
function pluginOf(file: string): string {
  const [first = "", second = ""] = dirname(file).split(sep);
  return (first === "transforms" && second) || first;
}
