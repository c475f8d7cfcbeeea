/** The length of the format of `toISOString`. */
export const UTC_TIMESTAMP_BYTES = 24;

// The last date as three integers, from the bytes of `YYYY`, `-MM-` and `DDT`, and its time.
let [cachedYear, cachedMonth, cachedDay] = [0, 0, 0];
let cachedMidnight = NaN;

/**
 * Returns `Date.parse` of the timestamp at byte `start` of `view`, or NaN unless it has the format of `toISOString`.
 * Decoding and `Date.parse` would take a tenth of the time to read a transcript, so they run only when the date changes.
 */
export function parseUtcTimestamp(view: DataView, start: number): number {
  const day = view.getInt32(start + 8);
  if (day >> 8 !== cachedDay || view.getInt32(start + 4) !== cachedMonth || view.getInt32(start) !== cachedYear) {
    cacheDate(view, start);
  }
  // XOR with the format turns each digit into its value and each separator into zero.
  const hourTens = day & 0xff ^ 0x30;
  const minuteWord = view.getInt32(start + 12) ^ 0x303a3030; // 0:00
  const secondWord = view.getInt32(start + 16) ^ 0x3a30302e; // :00.
  const fractionWord = view.getInt32(start + 20) ^ 0x3030305a; // 000Z
  // Adding 0x7f minus a byte's maximum sets its high bit if it is out of range.
  const overflow = minuteWord | minuteWord + 0x767f7a76 | secondWord | secondWord + 0x7f7a767f | fractionWord |
    fractionWord + 0x7676767f;
  const hours = hourTens * 10 + (minuteWord >> 24);
  if (overflow & 0x80808080 || hours > 23) return NaN;
  const minutes = hours * 60 + (minuteWord >> 8 & 0xf) * 10 + (minuteWord & 0xf);
  const seconds = minutes * 60 + (secondWord >> 16) * 10 + (secondWord >> 8 & 0xf);
  const milliseconds = (fractionWord >> 24) * 100 + (fractionWord >> 16 & 0xf) * 10 + (fractionWord >> 8 & 0xf);
  return cachedMidnight + seconds * 1000 + milliseconds;
}

function cacheDate(view: DataView, start: number): void {
  const date = String.fromCharCode(...new Uint8Array(view.buffer, start, "0000-00-00T".length));
  cachedMidnight = /^\d{4}-\d\d-\d\dT/.test(date) ? Date.parse(`${date}00:00:00Z`) : NaN;
  cachedYear = view.getInt32(start);
  cachedMonth = view.getInt32(start + 4);
  cachedDay = view.getInt32(start + 8) >> 8;
}
