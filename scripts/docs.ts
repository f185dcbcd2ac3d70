/** Rewrites the two references, which come from the source. */
import { writeFileSync } from "node:fs";
import { KERNEL_REFERENCE, kernelReference } from "./kernel-reference.ts";
import { PLUGIN_REFERENCE, pluginReference } from "./plugin-reference.ts";

writeFileSync(KERNEL_REFERENCE, kernelReference());
writeFileSync(PLUGIN_REFERENCE, pluginReference());
