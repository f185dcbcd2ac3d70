import { pixelRatio } from "./disk.ts";
import { encodeMessage, type Message } from "./message-codec.ts";
import { bundlePath } from "./names.ts";
import type { Asset } from "./package-assets.ts";

export interface FontFamily {
  readonly family: string;
  readonly fonts: readonly {
    readonly key: string;
    readonly weight?: number | undefined;
    readonly style?: string | undefined;
  }[];
}

/** `AssetManifest.bin`, from which the framework picks the variant that suits the screen. */
export function assetManifest(assets: readonly Asset[]): Uint8Array {
  const byPath = new Map(assets.map((asset) => [bundlePath(asset.key), asset]));
  const sorted = [...byPath].sort(([a], [b]) => (a < b ? -1 : 1));
  return encodeMessage(new Map(sorted.map(([, { key, files }]) => [key, files.map(describeVariant)])));
}

function describeVariant({ key }: { key: string }): Message {
  const variant = new Map<string, Message>([["asset", key]]);
  const ratio = pixelRatio(key.split("/").at(-2) ?? "");
  return ratio === undefined ? variant : variant.set("dpr", ratio);
}

/** `FontManifest.json`, which the engine reads at start-up. */
export function fontManifest(families: readonly FontFamily[]): string {
  return JSON.stringify(
    families.map(({ family, fonts }) => ({
      family,
      fonts: fonts.map(({ key, weight, style }) => ({ weight, style, asset: bundlePath(key) })),
    })),
  );
}
