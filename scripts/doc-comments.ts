/** Turns declarations and their doc comments into Markdown, for the generated references. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import type { Node, Statement } from "typescript/ast";
import {
  isClassDeclaration,
  isConstructorDeclaration,
  isInterfaceDeclaration,
  isMethodDeclaration,
  isTypeAliasDeclaration,
} from "typescript/ast/is";
import { API } from "typescript/sync";
import { root } from "./constants.ts";

export const sourceOf = (file: string): string => readFileSync(join(root, "src", file), "utf8");

export function withStatements<T>(source: string, use: (statements: readonly Statement[]) => T): T {
  const api = new API({ cwd: root });
  try {
    return use(api.createSourceFile("source.ts", source).sourceFile.statements);
  } finally {
    api.close();
  }
}

/** The node's doc comment on one line, or an empty string. */
export function commentOf(source: string, node: { pos: number; getStart(): number }): string {
  const comment = /\/\*\*([\s\S]*)\*\//.exec(source.slice(node.pos, node.getStart()))?.[1] ?? "";
  return comment.replace(/\s*\n\s*\*?\s*/g, " ").trim();
}

export const brief = (code: string): string => code.replaceAll("readonly ", "").replace(/\s+/g, " ");

/** A member's line in a list, or none for an internal member. Throws if the comment is missing. */
export function memberLine(owner: string, signature: string, comment: string): string[] {
  if (!comment) throw new Error(`${owner} needs a doc comment for ${signature}.`);
  return comment.includes("@internal") ? [] : [`- \`${signature}\` ${comment}`];
}

/** A method's body starts at the first brace that ends a line. */
const signatureOf = (member: Node): string =>
  brief(isMethodDeclaration(member) ? member.getText().replace(/ \{\n.*/s, "") : member.getText()).replace(
    /;$/,
    "",
  );

/** A section for each of the named interfaces, classes and types. */
export function describeInterfaces(source: string, names: readonly string[]): string[] {
  return withStatements(source, (statements) =>
    names.map((name) => {
      const alias = statements.filter(isTypeAliasDeclaration).find((each) => each.name.text === name);
      if (alias) {
        const code = alias.getText().replaceAll("readonly ", "").replace("export ", "");
        return [`### ${name}`, commentOf(source, alias), `\`\`\`text\n${code}\n\`\`\``].join("\n\n");
      }
      const declaration = statements
        .filter((each) => isInterfaceDeclaration(each) || isClassDeclaration(each))
        .find((each) => each.name?.text === name);
      if (!declaration) throw new Error(`There is no declaration of ${name}.`);
      const lines = [...declaration.members]
        .flatMap((member): Node[] => (isConstructorDeclaration(member) ? [...member.parameters] : [member]))
        .flatMap((member) => memberLine(name, signatureOf(member), commentOf(source, member)));
      const parents = declaration.heritageClauses?.[0]?.types.map((type) => `\`${type.getText()}\``);
      const intro = [
        commentOf(source, declaration),
        parents && `It also has the members of ${parents.join(" and ")}.`,
      ];
      return [`### ${name}`, intro.filter(Boolean).join(" "), lines.join("\n")].filter(Boolean).join("\n\n");
    }),
  );
}

/** The same for several files under `src`, each with the names of its interfaces. */
export function describeFiles(files: Readonly<Record<string, readonly string[]>>): string[] {
  return Object.entries(files).flatMap(([file, names]) => describeInterfaces(sourceOf(file), names));
}

/** Joins blocks of Markdown into a page, as the formatter would leave it. */
export function page(blocks: readonly string[]): string {
  const options = { cwd: root, preferLocal: true, input: blocks.join("\n\n") };
  return `${execaSync("biome", ["format", "--stdin-file-path=page.md"], options).stdout}\n`;
}
