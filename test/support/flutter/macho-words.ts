/** Each CPU's type and subtype. */
export const CPUS = { arm64: [0x0100000c, 0], x86_64: [0x01000007, 3] };
export const PLATFORMS = { macos: 1, ios: 2, simulator: 7 };

export const words = (...values: number[]) => Buffer.from(Uint32Array.from(values).buffer);
