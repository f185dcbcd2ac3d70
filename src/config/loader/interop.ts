type Exports = Record<string | symbol, unknown>;

/**
 * Exports as an `import` sees them. Without a default export, they are their own default; and a name that they
 * lack is taken from the default export. So CommonJS, JSON and ES modules can all be imported in either way.
 */
export function asNamespace(exports: unknown): unknown {
  if (Object(exports) !== exports) return exports;
  return new Proxy(exports as Exports, {
    get(target, name) {
      if (name === "__esModule" && !(name in target)) return true;
      if (name === "default") return target.default ?? target;
      return name in target || name === "then"
        ? target[name]
        : (target.default as Exports | undefined)?.[name];
    },
  });
}
