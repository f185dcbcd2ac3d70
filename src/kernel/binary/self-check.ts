/** Checks dart-build's idea of a format against files that the user's SDK wrote. */
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { type Program, readProgram } from "../model/program.ts";
import type { Node } from "../schema/nodes.ts";
import { type Fact, type Properties, platformFacts } from "../schema/platform-facts.ts";

/** Says where decoding every node of a file and encoding it again does not give the same bytes. */
export function roundTripMismatch(program: Program, bytes: Uint8Array): string | undefined {
  const written = program.write({ reencode: true });
  if (Buffer.compare(bytes, written) === 0) return undefined;
  const at = bytes.findIndex((byte, index) => byte !== written[index]);
  return `Encoding it again gives other bytes, from byte ${at < 0 ? bytes.length : at}.`;
}

/**
 * Says why an SDK's kernels cannot be edited safely, if its platform file shows a reason. That file uses nearly
 * every kind of node, so a round trip shows a changed layout, and the known facts show a changed meaning.
 */
export function platformMismatch(bytes: Uint8Array): string | undefined {
  try {
    const program = readProgram(bytes, { tryNewerFormat: true });
    return roundTripMismatch(program, bytes) ?? factMismatch(program);
  } catch (error) {
    if (!(error instanceof BuildError)) throw error;
    return error.message.replace("The kernel file is damaged:", "As dart-build reads it,");
  }
}

/** Names the first of the known facts that a platform contradicts. */
export function factMismatch(platform: Program): string | undefined {
  const facts = Object.entries<readonly Fact[]>(platformFacts).flatMap(([kind, facts]) =>
    facts.map(([properties, ...paths]) => ({
      properties,
      examples: paths.flatMap((path) => nodesAt(platform, path, kind).map((node) => ({ path, node }))),
    })),
  );
  for (const { properties, examples } of facts) {
    const differences = examples.map(({ node }) => differenceFrom(properties, node));
    if (examples[0] && differences.every(Boolean))
      return `Flags or enum values have moved: ${examples[0].path} reads as having ${differences[0]}.`;
  }
  const unchecked = facts.filter(({ examples }) => examples.length === 0).length;
  if (unchecked > facts.length / 2) return "It lacks most of the declarations that its flags are checked by.";
  return undefined;
}

function nodesAt(platform: Program, path: string, kind: string): Node[] {
  const [, declarationPath = path, variableName] = /^(.*)\((.*)\)$/.exec(path) ?? [];
  const declaration = platform.find(declarationPath);
  if (variableName === undefined) return declaration?.kind === kind ? [declaration] : [];
  const variables: Node[] = [];
  if (declaration && "function" in declaration)
    declaration.visit({ Variable: (node) => void (node.name === variableName && variables.push(node)) });
  return variables;
}

function differenceFrom(expected: Properties, node: object): string | undefined {
  for (const [name, value] of Object.entries(expected)) {
    const actual = Reflect.get(node, name);
    if (typeof value === "object") {
      const difference = differenceFrom(value, actual);
      if (difference) return `${name}.${difference}`;
    } else if (actual !== value) return `${name} = ${actual}`;
  }
  return undefined;
}
