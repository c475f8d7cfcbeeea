// AssemblyScript, compiled to WebAssembly by tools/build_scanner.ts. It validates JSON Lines as strictly as
// `JSON.parse`, and records the values that a schema declares in slots. It knows no field of any transcript.
//
// A function named `skip…` or `scan…` takes the address of a token's first byte, and returns the address after the
// token, or 0 on a syntax error. The input ends with a newline, which no token contains, so there are no bounds checks.
import {
  NODE_INTERNED,
  NODE_LIST,
  NODE_MAP,
  NODE_OBJECT,
  NODE_POOLED,
  SLOT_END,
  SLOT_NEXT,
  SLOT_START,
  SLOT_TAG,
  SLOT_WORD_COUNT,
  SYMBOL_BYTES,
  SYMBOL_COUNT,
  TAG_FALSE,
  TAG_INTEGER,
  TAG_INVALID,
  TAG_JSON,
  TAG_LIST,
  TAG_NULL,
  TAG_OBJECT,
  TAG_POOLED_JSON,
  TAG_POOLED_STRING,
  TAG_STRING,
  TAG_SYMBOL,
  TAG_TRUE,
} from "./protocol";

const TAB: u8 = 0x09;
const NEWLINE: u8 = 0x0a;
const CARRIAGE_RETURN: u8 = 0x0d;
const SPACE: u8 = 0x20;
const QUOTE: u8 = 0x22;
const PLUS: u8 = 0x2b;
const COMMA: u8 = 0x2c;
const MINUS: u8 = 0x2d;
const PERIOD: u8 = 0x2e;
const SLASH: u8 = 0x2f;
const ZERO: u8 = 0x30;
const COLON: u8 = 0x3a;
const OPEN_BRACKET: u8 = 0x5b;
const BACKSLASH: u8 = 0x5c;
const CLOSE_BRACKET: u8 = 0x5d;
const LETTER_A: u8 = 0x61;
const LETTER_B: u8 = 0x62;
const LETTER_E: u8 = 0x65;
const LETTER_F: u8 = 0x66;
const LETTER_N: u8 = 0x6e;
const LETTER_R: u8 = 0x72;
const LETTER_T: u8 = 0x74;
const LETTER_U: u8 = 0x75;
const OPEN_BRACE: u8 = 0x7b;
const CLOSE_BRACE: u8 = 0x7d;
const LOWERCASE_BIT: u8 = 0x20;
// Little-endian byte sequences.
const WORD_TRUE = 0x65757274;
const WORD_NULL = 0x6c6c756e;
const WORD_ALSE = 0x65736c61;
const BYTE_ORDER_MARK = 0xbfbbef;

const VECTOR_BYTES: usize = 16;
const SLOT_BYTES: usize = SLOT_WORD_COUNT * 4;
const BUCKET_COUNT: usize = 128;
const MAX_KEY_BYTES: usize = 64;
const MAX_INTEGER_DIGITS: usize = 9;
const MAX_POOLED_BYTES: usize = SYMBOL_BYTES;
const MAX_PROBE_COUNT = 4;
const POOL_BYTES: usize = 64 << 10;
const MAX_FIELD_COUNT: usize = 128;

/** One position of a schema. */
@unmanaged
export class SchemaNode {
  type: i32;
  /** For a field of an object: its key, the offset of its slot in the record, and the next field in its bucket. */
  key: usize;
  keyLength: usize;
  slotOffset: usize;
  nextField: SchemaNode | null;
  /** For an object: the size of its record, and a hash table of its fields. */
  recordBytes: usize;
  buckets: usize;
  /** For a list or a map: the node of its items. */
  item: SchemaNode;
}

/** Receives the key for `addField`, and a key whose escapes are decoded. */
export const keyBuffer = memory.data(i32(MAX_KEY_BYTES + VECTOR_BYTES));
/** A record of missing values, which the host reads in place of an absent object. */
export const emptyRecord = memory.data(i32(MAX_FIELD_COUNT * SLOT_BYTES), i32(SLOT_BYTES));
export const pool = memory.data(i32(POOL_BYTES + MAX_POOLED_BYTES + VECTOR_BYTES));
export const symbols = memory.data(SYMBOL_COUNT * SYMBOL_BYTES + i32(VECTOR_BYTES));
/** The length of each symbol, or 0 for a free entry. */
const symbolLengths = memory.data(SYMBOL_COUNT);

let poolLength: usize = 0;
let input: usize = 0;
/** The arena holds the slots of one batch. `skipValue` uses its free part as a stack. */
let arenaStart: usize = 0;
let arenaTop: usize = 0;
let arenaEnd: usize = 0;
let isArenaFull = false;

function allocateZeroed(byteCount: usize): usize {
  const address = heap.alloc(byteCount);
  memory.fill(address, 0, byteCount);
  return address;
}

/** Creates a schema node. `item` is the node of the items of a list or a map. */
export function createNode(type: i32, item: SchemaNode): SchemaNode {
  const node = changetype<SchemaNode>(allocateZeroed(offsetof<SchemaNode>()));
  node.type = type;
  node.item = item;
  if (type === NODE_OBJECT) node.buckets = allocateZeroed(BUCKET_COUNT * 4);
  return node;
}

/** Adds `field` to `parent` under the key in `keyBuffer`. Its slot is the next one in the record. */
export function addField(parent: SchemaNode, field: SchemaNode, keyLength: usize): void {
  if (keyLength > MAX_KEY_BYTES || parent.recordBytes === MAX_FIELD_COUNT * SLOT_BYTES) unreachable();
  field.key = heap.alloc(keyLength + VECTOR_BYTES);
  memory.copy(field.key, keyBuffer, keyLength);
  field.keyLength = keyLength;
  field.slotOffset = parent.recordBytes;
  parent.recordBytes += SLOT_BYTES;
  const bucket = getBucket(parent, keyBuffer, keyLength);
  field.nextField = load<SchemaNode | null>(bucket);
  store<SchemaNode>(bucket, field);
}

/** Replaces the input buffer and the arena with ones of `capacity` bytes each, and returns the buffer's address. */
export function allocateInput(capacity: usize): usize {
  if (input) heap.free(input);
  // The padding holds the final newline, and vector loads that extend past it.
  const paddedCapacity = capacity + 2 * VECTOR_BYTES;
  input = heap.alloc(paddedCapacity + capacity);
  arenaStart = input + paddedCapacity;
  arenaEnd = arenaStart + capacity;
  return input;
}

export function getPoolLength(): usize {
  return poolLength;
}

/**
 * Scans the first `byteCount` bytes of the input, and returns the first slot of a linked list with one slot for each
 * line. The list ends early, before the first line whose slots do not fit in the arena, so it may be empty (0).
 */
export function scanLines(root: SchemaNode, byteCount: usize): usize {
  const inputEnd = input + byteCount;
  store<u8>(inputEnd, NEWLINE);
  arenaTop = arenaStart;
  isArenaFull = false;
  poolLength = 0;
  const head = allocateSlots(SLOT_BYTES);
  for (let position = input, previous = head; position < inputEnd; position++) {
    const slot = allocateSlots(SLOT_BYTES);
    if (slot) position = scanLine(position, root, slot);
    if (isArenaFull) break;
    store<u32>(slot, position, SLOT_END * 4);
    store<u32>(previous, slot / 4, SLOT_NEXT * 4);
    previous = slot;
  }
  return load<u32>(head, SLOT_NEXT * 4);
}

/**
 * Counts the lines of the valid string whose characters are at `start` to `end`, without decoding it. Unless
 * `firstCode` is -1, counts only those that start with this ASCII character.
 */
export function countStringLines(start: usize, end: usize, firstCode: i32): i32 {
  let lineCount = 0;
  for (let position = start; position < end; position = skipStringLine(position, end)) {
    if (firstCode < 0 || readCharacterCode(position) === firstCode) lineCount++;
  }
  return lineCount;
}

function skipStringLine(start: usize, end: usize): usize {
  let position = start;
  while (position < end) {
    // The frequent escape \t is passed over. Its letter cannot start another escape.
    const isBackslash = i8x16.eq(v128.load(position), i8x16.splat(BACKSLASH));
    const backslashes = i8x16.bitmask(
      v128.andnot(isBackslash, i8x16.eq(v128.load(position + 1), i8x16.splat(LETTER_T))),
    );
    position += backslashes ? ctz(backslashes) : VECTOR_BYTES;
    if (!backslashes || position >= end) continue;
    const code = readCharacterCode(position);
    position = skipEscape(position);
    if (code === NEWLINE) break;
  }
  return position;
}

/** Returns the byte at `position`, or the code of the valid escape there if it is \n or \uXXXX, and otherwise -1. */
function readCharacterCode(position: usize): i32 {
  if (load<u8>(position) !== BACKSLASH) return load<u8>(position);
  if (load<u8>(position + 1) === LETTER_U) return parseHexCode(position + 2);
  return load<u8>(position + 1) === LETTER_N ? NEWLINE : -1;
}

/** Returns the address of the line's newline. */
function scanLine(start: usize, root: SchemaNode, slot: usize): usize {
  let position = skipWhitespace((load<u32>(start) & 0xffffff) === BYTE_ORDER_MARK ? start + 3 : start);
  if (load<u8>(position) === OPEN_BRACE) position = scanObject(position, root, slot);
  if (position) {
    position = skipWhitespace(position);
    if (load<u8>(position) === NEWLINE) return position;
  }
  store<u32>(slot, TAG_INVALID, SLOT_TAG * 4);
  // The last line of almost every chunk is incomplete, and ends up here.
  for (position = start;; position += VECTOR_BYTES) {
    const newlines = i8x16.bitmask(i8x16.eq(v128.load(position), i8x16.splat(NEWLINE)));
    if (newlines) return position + ctz(newlines);
  }
  // deno-lint-ignore no-unreachable -- The compiler does not see that the loop never ends.
  return unreachable();
}

/** Returns the address of `byteCount` zeroed bytes in the arena, or 0 if it is full. */
function allocateSlots(byteCount: usize): usize {
  const start = arenaTop;
  const end = start + byteCount;
  if (end > arenaEnd) {
    isArenaFull = true;
    return 0;
  }
  for (let slot = start; slot < end; slot += SLOT_BYTES) v128.store(slot, i32x4.splat(0));
  arenaTop = end;
  return start;
}

function writeSlot(slot: usize, tag: i32, start: usize, end: usize): void {
  store<u32>(slot, tag, SLOT_TAG * 4);
  store<u32>(slot, start, SLOT_START * 4);
  store<u32>(slot, end, SLOT_END * 4);
}

function scanValue(start: usize, node: SchemaNode, slot: usize): usize {
  const first = load<u8>(start);
  if (first === QUOTE) return scanString(start, node, slot);
  if (first === OPEN_BRACE && node.type === NODE_OBJECT) return scanObject(start, node, slot);
  if (first === OPEN_BRACKET && node.type === NODE_LIST) return scanItems(start, node, slot, CLOSE_BRACKET);
  if (first === OPEN_BRACE && node.type === NODE_MAP) return scanItems(start, node, slot, CLOSE_BRACE);
  const isContainer = first === OPEN_BRACE || first === OPEN_BRACKET;
  const end = isContainer ? skipValue(start) : skipLiteralOrNumber(start);
  if (!end) return 0;
  if (first === LETTER_N) writeSlot(slot, TAG_NULL, 0, 0);
  else if (first === LETTER_T || first === LETTER_F) writeSlot(slot, first === LETTER_T ? TAG_TRUE : TAG_FALSE, 0, 0);
  else if (isContainer) writeSlot(slot, TAG_JSON, start, end);
  else if (!tryInteger(slot, start, end) && !tryPool(slot, TAG_POOLED_JSON, start, end)) {
    writeSlot(slot, TAG_JSON, start, end);
  }
  return end;
}

function scanString(start: usize, node: SchemaNode, slot: usize): usize {
  const plainEnd = inline.always(skipPlainCharacters(start + 1));
  const isPlain = load<u8>(plainEnd) === QUOTE;
  if (isPlain && node.type === NODE_INTERNED && tryIntern(slot, start + 1, plainEnd)) return plainEnd + 1;
  const shouldPool = node.type === NODE_POOLED || node.type === NODE_INTERNED;
  if (isPlain && shouldPool && tryPool(slot, TAG_POOLED_STRING, start + 1, plainEnd)) return plainEnd + 1;
  const end = isPlain ? plainEnd + 1 : skipStringRest(plainEnd);
  writeSlot(slot, TAG_STRING, start, end);
  return end;
}

function scanObject(start: usize, node: SchemaNode, slot: usize): usize {
  const record = allocateSlots(node.recordBytes);
  if (!record) return 0;
  writeSlot(slot, TAG_OBJECT, record / 4, 0);
  let position = skipWhitespace(start + 1);
  if (load<u8>(position) === CLOSE_BRACE) return position + 1;
  while (load<u8>(position) === QUOTE) {
    const plainEnd = inline.always(skipPlainCharacters(position + 1));
    const isPlain = load<u8>(plainEnd) === QUOTE;
    const keyEnd = isPlain ? plainEnd + 1 : skipStringRest(plainEnd);
    if (!keyEnd) break;
    const field = isPlain
      ? inline.always(findField(node, position + 1, plainEnd - position - 1))
      : findEscapedField(node, position + 1, keyEnd - 1);
    position = inline.always(skipColon(keyEnd));
    if (!position) break;
    if (field) position = scanValue(position, field, record + field.slotOffset);
    else position = load<u8>(position) === QUOTE ? skipString(position) : skipValue(position);
    if (!position) break;
    position = skipWhitespace(position);
    if (load<u8>(position) !== COMMA) return load<u8>(position) === CLOSE_BRACE ? position + 1 : 0;
    position = skipWhitespace(position + 1);
  }
  return 0;
}

/** Scans the items of a list, or the members of a map, up to the byte `closing`. */
function scanItems(start: usize, node: SchemaNode, slot: usize, closing: u8): usize {
  writeSlot(slot, TAG_LIST, 0, 0);
  let position = skipWhitespace(start + 1);
  if (load<u8>(position) === closing) return position + 1;
  const hasKeys = node.type === NODE_MAP;
  let link = slot + SLOT_START * 4;
  while (true) {
    const item = allocateSlots(hasKeys ? 2 * SLOT_BYTES : SLOT_BYTES);
    if (!item) return 0;
    if (hasKeys) {
      const keyEnd = skipKey(position);
      writeSlot(item + SLOT_BYTES, TAG_STRING, position, keyEnd);
      position = keyEnd ? skipColon(keyEnd) : 0;
    }
    if (position) position = scanValue(position, node.item, item);
    if (!position) return 0;
    store<u32>(link, item / 4);
    link = item + SLOT_NEXT * 4;
    position = skipWhitespace(position);
    if (load<u8>(position) !== COMMA) return load<u8>(position) === closing ? position + 1 : 0;
    position = skipWhitespace(position + 1);
  }
}

/** Returns the address of the bucket for a key, from its length and its first and last bytes. */
function getBucket(node: SchemaNode, key: usize, keyLength: usize): usize {
  return node.buckets + (keyLength * 37 + usize(load<u8>(key)) * 11 + load<u8>(key + keyLength - 1)) % BUCKET_COUNT * 4;
}

function findField(node: SchemaNode, key: usize, keyLength: usize): SchemaNode | null {
  let field = load<SchemaNode | null>(getBucket(node, key, keyLength));
  while (field) {
    if (field.keyLength === keyLength && areBytesEqual(key, field.key, keyLength)) return field;
    field = field.nextField;
  }
  return null;
}

function areBytesEqual(a: usize, b: usize, length: usize): bool {
  for (let offset: usize = 0;; offset += VECTOR_BYTES) {
    const equalCount = usize(ctz(~i8x16.bitmask(i8x16.eq(v128.load(a + offset), v128.load(b + offset)))));
    if (offset + equalCount >= length) return true;
    if (equalCount < VECTOR_BYTES) break;
  }
  return false;
}

/** Declared keys are ASCII identifiers, so only `\u00XX` escapes can occur in a key that matches one. */
function findEscapedField(node: SchemaNode, start: usize, end: usize): SchemaNode | null {
  let keyLength: usize = 0;
  for (let position = start; position < end; keyLength++) {
    const code = readCharacterCode(position);
    position = load<u8>(position) === BACKSLASH ? skipEscape(position) : position + 1;
    if (u32(code) > 0x7f || keyLength === MAX_KEY_BYTES) return null;
    store<u8>(keyBuffer + keyLength, code);
  }
  return findField(node, keyBuffer, keyLength);
}

/** Writes the value to `slot` if it consists of few enough digits. */
function tryInteger(slot: usize, start: usize, end: usize): bool {
  if (end - start > MAX_INTEGER_DIGITS) return false;
  let value: usize = 0;
  for (let position = start; position < end; position++) {
    if (!isDigit(position)) return false;
    value = value * 10 + load<u8>(position) - ZERO;
  }
  writeSlot(slot, TAG_INTEGER, value, 0);
  return true;
}

/** Copies the ASCII range to the pool and writes `slot` if the range is short. */
function tryPool(slot: usize, tag: i32, start: usize, end: usize): bool {
  const length = end - start;
  if (length > MAX_POOLED_BYTES || poolLength > POOL_BYTES) return false;
  for (let offset: usize = 0; offset < length; offset += VECTOR_BYTES) {
    v128.store(pool + poolLength + offset, v128.load(start + offset));
  }
  writeSlot(slot, tag, poolLength, poolLength + length);
  poolLength += length;
  return true;
}

/** Writes the ASCII range to `slot` if it is in the symbol table, or there is room for it. */
function tryIntern(slot: usize, start: usize, end: usize): bool {
  const length = end - start;
  if (!length || length > MAX_POOLED_BYTES) return false;
  // The last eight bytes tell most names and paths apart.
  const tail = length < 8 ? load<u64>(start) << 64 - 8 * u64(length) : load<u64>(start + length - 8);
  const hash = usize((tail ^ tail >>> 32 ^ length) * 0x9e3779b97f4a7c15 >>> 48);
  for (let probe = 0; probe < MAX_PROBE_COUNT; probe++) {
    const index = (hash + probe) % SYMBOL_COUNT;
    const symbol = symbols + index * SYMBOL_BYTES;
    const symbolLength = usize(load<u8>(symbolLengths + index));
    if (!symbolLength) {
      store<u8>(symbolLengths + index, length);
      memory.copy(symbol, start, length);
    } else if (symbolLength !== length || !areBytesEqual(start, symbol, length)) continue;
    writeSlot(slot, TAG_SYMBOL, index, length);
    return true;
  }
  return false;
}

/** Skips any value without recursion, because the input controls the nesting depth. */
function skipValue(start: usize): usize {
  let position = start;
  // The stack holds the closing byte of each open container.
  let stackTop = arenaTop;
  while (true) {
    const first = load<u8>(position);
    let isEmptyOrScalar = true;
    if (first === OPEN_BRACE || first === OPEN_BRACKET) {
      const closing = first === OPEN_BRACE ? CLOSE_BRACE : CLOSE_BRACKET;
      position = skipWhitespace(position + 1);
      isEmptyOrScalar = load<u8>(position) === closing;
      if (isEmptyOrScalar) position++;
      else if (stackTop < arenaEnd) store<u8>(stackTop++, closing);
      else {
        isArenaFull = true;
        return 0;
      }
    } else {
      position = first === QUOTE ? skipString(position) : skipLiteralOrNumber(position);
      if (!position) return 0;
    }
    while (isEmptyOrScalar) {
      if (stackTop === arenaTop) return position;
      position = skipWhitespace(position);
      const delimiter = load<u8>(position++);
      if (delimiter === COMMA) break;
      if (delimiter !== load<u8>(--stackTop)) return 0;
    }
    position = skipWhitespace(position);
    if (load<u8>(stackTop - 1) === CLOSE_BRACE) {
      position = skipKey(position);
      if (position) position = skipColon(position);
      if (!position) return 0;
    }
  }
  // deno-lint-ignore no-unreachable -- The compiler does not see that the loop never ends.
  return unreachable();
}

function skipKey(start: usize): usize {
  return load<u8>(start) === QUOTE ? skipString(start) : 0;
}

/** Returns the address of the first quote, backslash, control character or non-ASCII byte. */
function skipPlainCharacters(start: usize): usize {
  let position = start;
  let stops = 0;
  for (; !stops; position += VECTOR_BYTES) {
    const bytes = v128.load(position);
    // XOR with 2 swaps the quote and the space, and a non-ASCII byte is negative.
    const isLow = i8x16.gt_s(i8x16.splat(SPACE + 1), v128.xor(bytes, i8x16.splat(2)));
    stops = i8x16.bitmask(v128.or(isLow, i8x16.eq(bytes, i8x16.splat(BACKSLASH))));
  }
  return position - VECTOR_BYTES + ctz(stops);
}

function skipString(start: usize): usize {
  const plainEnd = inline.always(skipPlainCharacters(start + 1));
  return load<u8>(plainEnd) === QUOTE ? plainEnd + 1 : skipStringRest(plainEnd);
}

/** Skips the rest of a string. The byte before `start` must not be a backslash. */
function skipStringRest(start: usize): usize {
  let position = start;
  while (true) {
    // Most bytes of a transcript pass through this loop. It stays in vector code across the frequent escapes \n, \t
    // and \". It stops at any other, so every backslash that it passes starts an escape.
    let stops = 0;
    while (true) {
      const bytes = v128.load(position);
      const isEscaped = i8x16.eq(v128.load(position - 1), i8x16.splat(BACKSLASH));
      const isQuote = i8x16.eq(bytes, i8x16.splat(QUOTE));
      const isLetter = v128.or(i8x16.eq(bytes, i8x16.splat(LETTER_N)), i8x16.eq(bytes, i8x16.splat(LETTER_T)));
      const isControl = i8x16.eq(i8x16.min_u(bytes, i8x16.splat(SPACE - 1)), bytes);
      stops = i8x16.bitmask(v128.or(v128.xor(isQuote, v128.andnot(isEscaped, isLetter)), isControl));
      if (stops) break;
      position += VECTOR_BYTES;
    }
    position += ctz(stops);
    if (load<u8>(position - 1) !== BACKSLASH) return load<u8>(position) === QUOTE ? position + 1 : 0;
    // Consume consecutive escapes and one more byte, so that the loop does not resume after an escaped backslash.
    position--;
    do {
      position = skipEscape(position);
      if (!position) return 0;
    } while (load<u8>(position) === BACKSLASH);
    const next = load<u8>(position++);
    if (next === QUOTE) return position;
    if (next < SPACE) return 0;
  }
}

function skipEscape(start: usize): usize {
  switch (load<u8>(start + 1)) {
    case QUOTE:
    case BACKSLASH:
    case SLASH:
    case LETTER_B:
    case LETTER_F:
    case LETTER_N:
    case LETTER_R:
    case LETTER_T:
      return start + 2;
    case LETTER_U:
      return parseHexCode(start + 2) < 0 ? 0 : start + 6;
    default:
      return 0;
  }
}

/** Returns the value of four hexadecimal digits, or -1. */
function parseHexCode(start: usize): i32 {
  let code = 0;
  for (let position = start; position < start + 4; position++) {
    const letterIndex = (i32(load<u8>(position)) | LOWERCASE_BIT) - LETTER_A;
    if (isDigit(position)) code = code * 16 + load<u8>(position) - ZERO;
    else if (u32(letterIndex) < 6) code = code * 16 + letterIndex + 10;
    else return -1;
  }
  return code;
}

function skipLiteralOrNumber(start: usize): usize {
  const word = load<u32>(start);
  if (word === WORD_TRUE || word === WORD_NULL) return start + 4;
  if (load<u8>(start) === LETTER_F) return load<u32>(start + 1) === WORD_ALSE ? start + 5 : 0;
  let position = load<u8>(start) === MINUS ? start + 1 : start;
  position = load<u8>(position) === ZERO ? position + 1 : skipDigits(position);
  if (position && load<u8>(position) === PERIOD) position = skipDigits(position + 1);
  if (!position || (load<u8>(position) | LOWERCASE_BIT) !== LETTER_E) return position;
  const sign = load<u8>(position + 1);
  return skipDigits(sign === PLUS || sign === MINUS ? position + 2 : position + 1);
}

function skipDigits(start: usize): usize {
  let position = start;
  while (isDigit(position)) position++;
  return position === start ? 0 : position;
}

function isDigit(position: usize): bool {
  return u32(load<u8>(position)) - ZERO < 10;
}

/** Skips a colon and the whitespace around it. */
function skipColon(start: usize): usize {
  if (load<u8>(start) === COLON && load<u8>(start + 1) > SPACE) return start + 1;
  const position = skipWhitespace(start);
  return load<u8>(position) === COLON ? skipWhitespace(position + 1) : 0;
}

function skipWhitespace(start: usize): usize {
  let position = start;
  while (isWhitespace(load<u8>(position))) position++;
  return position;
}

function isWhitespace(byte: u8): bool {
  return byte <= SPACE && (byte === SPACE || byte === TAB || byte === CARRIAGE_RETURN);
}
