const SIZE = /^\s*(\d+(?:\.\d+)?)\s*(?:([kmgt])(i)?)?b?\s*$/i;

/** The bytes in a size such as `4.5 MB` or `900 KiB`, or undefined if it is not one. */
export function parseByteSize(text: string): number | undefined {
  const [, amount, prefix = "", binary] = SIZE.exec(text) ?? [];
  if (amount === undefined) return undefined;
  const power = prefix ? "kmgt".indexOf(prefix.toLowerCase()) + 1 : 0;
  return Math.round(Number(amount) * (binary ? 1024 : 1000) ** power);
}
