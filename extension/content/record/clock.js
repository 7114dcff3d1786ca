// Gives steps their times.

let lastTimestamp = 0;

/** Returns the present time, or a later one, so that two steps in one millisecond keep their order. */
export function nextTimestamp() {
  lastTimestamp = Math.max(Date.now(), lastTimestamp + 1);
  return lastTimestamp;
}
