import { digestOf } from "../../system/digest.ts";

/** When an import ran: while its module was being evaluated, or later, outside or inside a step. */
export type Moment = "evaluation" | "later" | "step";

export interface Import {
  /** Undefined if the specifier led nowhere. */
  readonly module: ModuleNode | undefined;
  readonly moment: Moment;
  /** For an import after evaluation, the digest of each path that decided where it led. */
  readonly signposts: ReadonlyMap<string, string>;
}

/** A module that has run, with the imports that it has made so far. */
export interface ModuleNode {
  readonly file: string;
  /** Of the very bytes that ran. */
  readonly digest: string;
  readonly size: number;
  readonly imports: Map<string, Import>;
  /** Why the digest does not say all that the module runs. */
  readonly doubt: string | undefined;
}

/** In an order that depends neither on where the files are nor on which import finished first. */
export function reachable(
  roots: Iterable<ModuleNode>,
  follows: (each: Import) => boolean = () => true,
): Set<ModuleNode> {
  const reached = new Set(roots);
  for (const node of reached) {
    for (const each of importsOf(node)) if (each.module && follows(each)) reached.add(each.module);
  }
  return reached;
}

function importsOf({ imports }: ModuleNode): Import[] {
  return [...imports].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, each]) => each);
}

/** Leaves out what steps have imported. A cache hit imports nothing, and must still have the same key. */
export function digestGraph(roots: Iterable<ModuleNode>): string {
  const counts = ({ moment }: Import): boolean => moment !== "step";
  const numbers = new Map([...reachable(roots, counts)].map((node, index) => [node, index]));
  const targets = (node: ModuleNode): unknown[] =>
    importsOf(node)
      .filter(counts)
      .map(({ module }) => module && numbers.get(module));
  return digestOf([...numbers.keys()].map((node) => `${node.digest} ${targets(node)}`).join("\n"));
}

/** The digest, by path, of all that was imported after evaluation. */
export function lateImports(roots: Iterable<ModuleNode>): Map<string, string> {
  const late = [...reachable(roots)].flatMap(importsOf).filter(({ moment }) => moment !== "evaluation");
  const modules = reachable(late.flatMap(({ module }) => module ?? []));
  return new Map([
    ...late.flatMap(({ signposts }) => [...signposts]),
    ...[...modules].map(({ file, digest }) => [file, digest] as const),
  ]);
}
