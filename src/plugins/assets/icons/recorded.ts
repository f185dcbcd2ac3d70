/** From Flutter 3.50, the icons are among the uses that the compiler records. */
import { readFileSync } from "node:fs";
import type { Build } from "../../../core/build.ts";
import { recordedUsesOf } from "../../../core/recorded-uses.ts";
import { VirtualRoot } from "../../../dart/compiler/virtual-root.ts";
import {
  type Constant,
  parseRecordedUses,
  type RecordedUses,
  type Use,
} from "../../../dart/recorded-uses.ts";
import { BuildError, type SourceLocation } from "../../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../../system/digest.ts";
import {
  groupByFamily,
  ICON_LIBRARY,
  type Icon,
  type IconsByFamily,
  KEEP_WHOLE,
  notConstant,
} from "./icon.ts";

export function iconsFromRecordedUses(build: Build, kernel: HashedFile): Promise<IconsByFamily> {
  const file = recordedUsesOf(build);
  return build.step({
    name: "find icons",
    supportsDryRun: true,
    inputs: { "the recorded uses": file },
    async run(step) {
      if (step.dryRun) return [];
      const uses = file && parseRecordedUses(readFileSync(file.path, "utf8"));
      if (!uses) {
        throw new BuildError({
          code: "icons-not-shaken",
          message: "The icon fonts cannot be cut down, because the compiler recorded no uses of icons.",
          hint: `Let the "tfa" plugin optimise the kernel, or ${KEEP_WHOLE}.`,
        });
      }
      const icons = iconUses(uses).map((use) => iconOf(use, uses.constants ?? []));
      if (icons.includes(undefined)) {
        // A step that fails is not stored, so the kernel need not be in the key.
        const locations = await findNonConstant(kernel, build, step.dir);
        for (const location of locations.length > 0 ? locations : [undefined])
          build.report(notConstant(location));
      }
      return groupByFamily(icons.filter((icon) => icon !== undefined));
    },
  });
}

function iconUses({ definitions = [], uses }: RecordedUses): Use[] {
  return (uses?.instances ?? []).flatMap((recording) => {
    const definition = definitions[recording.definition_index];
    return definition?.uri === ICON_LIBRARY && definition.path[0]?.name === "IconData" ? recording.uses : [];
  });
}

/** Undefined if the icon is known only at run time. A call without `const` is known if its arguments are constants. */
function iconOf(use: Use, constants: readonly Constant[]): Icon | undefined {
  const at = (index: number | undefined): Constant | undefined => constants[index ?? -1];
  const instance = at(use.constant_index);
  if (use.type !== "creation" && instance?.type !== "instance") return undefined;
  const indexes: Record<string, number | undefined> = instance
    ? Object(instance.value)
    : { ...use.named, codePoint: use.positional?.[0] };
  const fields = [indexes.codePoint, indexes.fontFamily, indexes.fontPackage].map(at);
  if (fields.some((field) => field?.type === "non_constant" || field?.type === "unsupported"))
    return undefined;
  const [codePoint, fontFamily, fontPackage] = fields.map((field) => field?.value);
  return { codePoint, fontFamily, fontPackage };
}

/** Recorded uses have no locations, so the kernel is searched for them. Empty if its format cannot be read. */
async function findNonConstant(kernel: HashedFile, build: Build, dir: string): Promise<SourceLocation[]> {
  const { readProgram } = await import("../../../kernel/index.ts");
  const sources = new VirtualRoot(build.project.root, build.packages);
  const locations: SourceLocation[] = [];
  try {
    for (const library of readProgram(readFileSync(kernel.path)).libraries()) {
      library.visit({
        ConstructorInvocation({ target, arguments: { positional, named } }, _, { location }) {
          if (!location || !target.owner?.is(ICON_LIBRARY, "IconData")) return;
          const values = [...positional, ...named.map(({ value }) => value)];
          if (values.every(({ kind }) => /Literal$|^ConstantExpression$/.test(kind))) return;
          locations.push({ ...location, file: sources.toPath(location.file, dir) ?? location.file });
        },
      });
    }
  } catch (error) {
    if (!(error instanceof BuildError)) throw error;
  }
  return locations;
}
