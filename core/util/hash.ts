/**
 * Returns a fast, non-cryptographic 53-bit hash of `text + suffix`, without concatenating them. Its values are stored, so
 * the algorithm must not change.
 */
export function hashText(text: string, suffix: string = ""): number {
  let low = 0x811c9dc5 | 0;
  let high = 0x9e3779b9 | 0;
  for (let partIndex = 0; partIndex < 2; partIndex++) {
    const part = partIndex ? suffix : text;
    for (let i = 0, { length } = part; i < length; i++) {
      const code = part.charCodeAt(i);
      low = Math.imul(low ^ code, 0x01000193);
      high = Math.imul(high ^ code, 0x85ebca6b);
      high ^= high >>> 15;
    }
  }
  return ((high ^ low >>> 11) & 0x1fffff) * 2 ** 32 + (low >>> 0);
}

/** Returns `hashText(text)` as 14 hex digits. */
export function hashTextToHex(text: string): string {
  return hashText(text).toString(16).padStart(14, "0");
}

/** Derives a short id from `identity`, such as `r-3fa2c9d1`. */
export function createShortId(prefix: string, identity: string): string {
  return `${prefix}-${hashTextToHex(identity).slice(-8)}`;
}
