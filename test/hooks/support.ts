import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Tree, tempDir, writeTree } from "../support/files.ts";

const fixtures = join(import.meta.dirname, "fixtures");

/** What the chain's program prints. */
export const CHAIN_OUTPUT = "147 4 2.0 65 97";

/** An app on two build hooks and a link hook, with every link mode. Returns the app's folder. */
export function chain(files: Tree = {}) {
  const root = tempDir();
  cpSync(fixtures, root, { recursive: true });
  return join(writeTree(root, files), "app");
}

export function edit(path: string, from: string, to: string) {
  const text = readFileSync(path, "utf8");
  if (!text.includes(from)) throw new Error(`${path} does not hold ${from}`);
  writeFileSync(path, text.replace(from, to));
}

export function pubspecWith(name: string, needs: string[], devNeeds: string[] = []) {
  const section = (names: string[]) => names.map((each) => `${each}: { path: ../${each} }`).join(", ");
  return `name: ${name}\nenvironment: { sdk: ^3.10.0 }\ndependencies: { ${section(needs)} }\ndev_dependencies: { ${section(devNeeds)} }\n`;
}

/** A hook whose `main` has `hook` and these statements. */
export function hookWith(body: string) {
  return `import 'dart:io';\nimport 'package:kit/kit.dart';\nvoid main(List<String> args) async {\nfinal hook = Hook(args);\n${body}\n}\n`;
}

export const hooksIn = (ran: string[]) => ran.filter((name) => / hook /.test(name)).sort();
