/** Tags of the three kinds whose commonest values fit in the low three bits of the tag. */
export const VARIABLE_GET = 20;
export const VARIABLE_SET = 21;
export const SHORT_VARIABLE_GET = 224;
export const SHORT_VARIABLE_SET = 232;
export const INT_TAGS = { positive: 55, negative: 56, big: 57, small: 240, smallBias: 3 } as const;
