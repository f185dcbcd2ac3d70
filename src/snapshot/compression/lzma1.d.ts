// The package offers its sources as its types, and they do not pass our strict checks. tsconfig.json points here instead.
export function compress(data: Uint8Array, level: number): Uint8Array;
export function decompress(stream: Uint8Array): Uint8Array;
