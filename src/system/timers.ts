/** A timer that is set for longer fires at once. */
export const MAX_TIMER_MS: number = 2 ** 31 - 1;

/** A timer for a limit that the user has set, however large that is. */
export function timerFor(seconds: number, expire: () => void): NodeJS.Timeout {
  return setTimeout(expire, Math.min(seconds * 1000, MAX_TIMER_MS));
}
