/** The inputs that a Make-style depfile lists, read as Flutter reads them. Undefined if it is not one rule. */
export function depfileInputs(text: string): string[] | undefined {
  const [, inputs, ...more] = text.split(/:(?:\s|$)/);
  if (inputs === undefined || more.length > 0) return undefined;
  const paths = inputs.replace(/\\\r?\n/g, " ").match(/(?:\\.|[^ \r\n\\])+/g) ?? [];
  return paths.map((path) => path.replace(/\\(.)/g, "$1").trim()).filter(Boolean);
}
