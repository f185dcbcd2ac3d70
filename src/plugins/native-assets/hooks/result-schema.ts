import { isAbsolute } from "node:path";
import * as z from "zod/mini";
import { stringsIn } from "../../../cache/steps/portable.ts";
import { isHashedFile } from "../../../system/digest.ts";

const leadsUp = (text: string): boolean => /(^|[/\\])\.\.([/\\]|$)/.test(text);
const staysInCheckout = (text: string): boolean => !isAbsolute(text) && !leadsUp(text);
const isSystemLibrary = (name: string): boolean =>
  staysInCheckout(name) || (/^\/(usr|lib\w*|system|System)\//.test(name) && !leadsUp(name));

const file = z.custom(isHashedFile);
const Library = z.strictObject({
  file,
  dependencies: z.array(file),
  aliases: z.array(z.tuple([z.string(), z.string()])),
});

const PassedAssets = z.array(
  z.extend(z.partial(Library), {
    asset: z
      .looseObject({ type: z.string() })
      .check(z.refine((asset) => stringsIn(asset).every(staysInCheckout))),
  }),
);

/** A `HookResult` that may pass between machines: its files are the entry's own, and its paths are portable. */
export const HookResultSchema: z.ZodMiniType = z.strictObject({
  run: z.string(),
  assets: z.array(
    z.union([
      z.strictObject({ id: z.string(), link: z.literal("bundled"), file: Library }),
      z.strictObject({
        id: z.string(),
        link: z.literal("system"),
        name: z.string().check(z.refine(isSystemLibrary)),
      }),
      z.strictObject({ id: z.string(), link: z.enum(["process", "executable"]) }),
    ]),
  ),
  forBuild: PassedAssets,
  forLinking: z.record(z.string(), PassedAssets),
  dependencies: z.array(z.string().check(z.startsWith("<<"))),
});

/** No result fits this, so none is uploaded. */
export const NOT_SHARED: z.ZodMiniType = z.never();
