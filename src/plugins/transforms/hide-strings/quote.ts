import type { Build } from "../../../core/build.ts";

/** A shorter text turns up by chance inside others. */
export const TELLING_LENGTH = 6;

/** A text as a message shows it. A define often comes from a secret of the CI system, and must not go into its log. */
export function quote(text: string, { defines }: Build): string {
  const [define] =
    Object.entries(defines).find(
      ([, value]) => text === value || (value.length >= TELLING_LENGTH && text.includes(value)),
    ) ?? [];
  if (define) return `The value of the define ${define}`;
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 77)}...` : text);
}
