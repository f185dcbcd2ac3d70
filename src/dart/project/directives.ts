/** An `import`, `export` or `part` in Dart source. It captures the first URI: any other is for another platform. */
export const DIRECTIVE: RegExp =
  /(?:import|export|part)(?<=(?:^|;)[ \t]*\w+)(?:\s+of)?\s*r?['"]([^'"\n]+)['"][^;]{0,2000}/gm;
