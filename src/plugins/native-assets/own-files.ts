import type { Build } from "../../core/build.ts";
import { findCheckout } from "../../dart/project/checkout.ts";
import { readTree } from "../../dart/project/tree.ts";
import { pinnedVersion } from "../../dart/pub/graph.ts";
import { isInside } from "../../system/files/paths.ts";

/** Every file that the user can edit: those of the checkout, and of path dependencies outside it. */
export function editableFiles({ project, packages, options }: Build): string[] {
  const top = findCheckout(project.root) ?? project.workspaceRoot;
  const outside = packages.all.filter((each) => !pinnedVersion(packages, each) && !isInside(top, each.root));
  return [top, ...outside.map(({ root }) => root)].flatMap(
    (root) => readTree(root, { avoid: [options.out] }).files,
  );
}
