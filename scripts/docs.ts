/** Rewrites the parts of the manual that come from the source: the table of hooks and the two references. */
import { readFileSync, writeFileSync } from "node:fs";
import { HOOKS_PAGE, withHookTable } from "./hook-table.ts";
import { KERNEL_REFERENCE, kernelReference } from "./kernel-reference.ts";
import { PLUGIN_REFERENCE, pluginReference } from "./plugin-reference.ts";

writeFileSync(HOOKS_PAGE, withHookTable(readFileSync(HOOKS_PAGE, "utf8")));
writeFileSync(KERNEL_REFERENCE, kernelReference());
writeFileSync(PLUGIN_REFERENCE, pluginReference());
