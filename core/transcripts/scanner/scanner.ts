import { toCount } from "../../util/json.ts";
import { parseUtcTimestamp, UTC_TIMESTAMP_BYTES } from "../timestamp.ts";
import { getWasmBytes } from "./assembly.generated.ts";
import {
  SLOT_END,
  SLOT_NEXT,
  SLOT_START,
  SLOT_TAG,
  SYMBOL_BYTES,
  SYMBOL_COUNT,
  TAG_FALSE,
  TAG_INTEGER,
  TAG_JSON,
  TAG_LIST,
  TAG_NULL,
  TAG_OBJECT,
  TAG_POOLED_JSON,
  TAG_POOLED_STRING,
  TAG_STRING,
  TAG_SYMBOL,
  TAG_TRUE,
} from "./protocol.ts";

/** The exports of `assembly.ts`, which documents them. */
type ScannerExports = {
  memory: WebAssembly.Memory;
  keyBuffer: WebAssembly.Global;
  emptyRecord: WebAssembly.Global;
  pool: WebAssembly.Global;
  symbols: WebAssembly.Global;
  createNode(type: number, item: number): number;
  addField(parent: number, field: number, keyLength: number): void;
  allocateInput(capacity: number): number;
  getPoolLength(): number;
  scanLines(root: number, byteCount: number): number;
  countStringLines(start: number, end: number, firstCode: number): number;
};

const BACKSLASH = 0x5c;
/** The length of `\uXXXX`. */
const MAX_ESCAPE_BYTES = 6;

const decoder = new TextDecoder();
let compiledModule: WebAssembly.Module | undefined;

/**
 * One instance of the WebAssembly scanner. It decodes the slots of the latest batch of lines; the next batch overwrites
 * them. Only `row_view.ts` and the JSONL reader handle slots.
 */
export class Scanner {
  private readonly wasm = new WebAssembly.Instance(compiledModule ??= new WebAssembly.Module(getWasmBytes()))
    .exports as ScannerExports;
  private readonly keyAddress: number = this.wasm.keyBuffer.value;
  private readonly poolAddress: number = this.wasm.pool.value;
  private readonly emptyRecord: number = this.wasm.emptyRecord.value / 4;
  private bytes = new Uint8Array(this.wasm.memory.buffer);
  private words = new Int32Array(this.wasm.memory.buffer);
  private dataView = new DataView(this.wasm.memory.buffer);
  /** The decoded string pool. Slicing it is several times faster than a `TextDecoder` call for each value. */
  private pool = "";
  private readonly symbols = new Array<string | undefined>(SYMBOL_COUNT);
  private inputAddress = 0;
  private inputCapacity = 0;

  createNode(type: number, itemNode = 0): number {
    return this.wasm.createNode(type, itemNode);
  }

  /** Adds `fieldNode` to `objectNode` under the ASCII `key`. Its slot is the next one in the record. */
  addField(objectNode: number, key: string, fieldNode: number): void {
    this.refreshViews();
    const { bytes, keyAddress } = this;
    for (let index = 0; index < key.length; index++) bytes[keyAddress + index] = key.charCodeAt(index);
    this.wasm.addField(objectNode, fieldNode, key.length);
  }

  /** Returns the buffer to read the next batch into. `capacity` must be a multiple of 16. */
  getInputBuffer(capacity: number): Uint8Array {
    if (capacity > this.inputCapacity) {
      this.inputAddress = this.wasm.allocateInput(capacity);
      this.inputCapacity = capacity;
    }
    this.refreshViews();
    return this.bytes.subarray(this.inputAddress, this.inputAddress + capacity);
  }

  /** Scans `byteCount` bytes of the input buffer, and returns the slot of the first line, or 0 if it does not fit. */
  scanLines(rootNode: number, byteCount: number): number {
    const firstLine = this.wasm.scanLines(rootNode, byteCount);
    this.pool = this.decodeRange(this.poolAddress, this.poolAddress + this.wasm.getPoolLength());
    return firstLine;
  }

  /** Returns the index of the line's newline in the input buffer. */
  getLineEnd(lineSlot: number): number {
    return (this.words[lineSlot + SLOT_END] as number) - this.inputAddress;
  }

  getTag(slot: number): number {
    return this.words[slot + SLOT_TAG] as number;
  }

  /** Returns the slot of the next line or list item, or 0. */
  getNext(slot: number): number {
    return this.words[slot + SLOT_NEXT] as number;
  }

  /** Returns the slot of a list's first item, or 0. */
  getFirstItem(slot: number): number {
    const { words } = this;
    return words[slot + SLOT_TAG] === TAG_LIST ? words[slot + SLOT_START] as number : 0;
  }

  /** Returns the first slot of an object's record. For any other value, all fields of the record are missing. */
  getRecord(slot: number): number {
    const { words } = this;
    return words[slot + SLOT_TAG] === TAG_OBJECT ? words[slot + SLOT_START] as number : this.emptyRecord;
  }

  /** Returns what `JSON.parse` gives for the value, or undefined if it is missing. */
  readValue(slot: number): unknown {
    const { words } = this;
    const start = words[slot + SLOT_START] as number;
    const end = words[slot + SLOT_END] as number;
    switch (words[slot + SLOT_TAG]) {
      case TAG_NULL:
        return null;
      case TAG_FALSE:
        return false;
      case TAG_TRUE:
        return true;
      case TAG_INTEGER:
        return start;
      case TAG_POOLED_STRING:
        return this.pool.slice(start, end);
      case TAG_SYMBOL:
        return this.symbols[start] ??= this.decodeSymbol(start, end);
      case TAG_POOLED_JSON:
        return JSON.parse(this.pool.slice(start, end));
      case TAG_STRING:
      case TAG_JSON:
        return JSON.parse(this.decodeRange(start, end));
      default:
        return undefined;
    }
  }

  /** Returns the value if it is a finite number above zero, and otherwise 0. */
  readCount(slot: number): number {
    const { words } = this;
    const tag = words[slot + SLOT_TAG] as number;
    const start = words[slot + SLOT_START] as number;
    if (tag <= TAG_INTEGER) return start;
    return toCount(tag === TAG_POOLED_JSON ? +this.pool.slice(start, words[slot + SLOT_END]) : this.readValue(slot));
  }

  /** Returns the value if it is a string, and otherwise "". */
  readString(slot: number): string {
    const { words } = this;
    const tag = words[slot + SLOT_TAG];
    if (tag === TAG_POOLED_STRING) return this.pool.slice(words[slot + SLOT_START], words[slot + SLOT_END]);
    return tag === TAG_STRING || tag === TAG_SYMBOL ? this.readValue(slot) as string : "";
  }

  /** Like `readString`, and faster for a string in the symbol table. */
  readSymbol(slot: number): string {
    const { words } = this;
    return words[slot + SLOT_TAG] === TAG_SYMBOL && this.symbols[words[slot + SLOT_START] as number] ||
      this.readString(slot);
  }

  /** Returns `Date.parse` of an unpooled string, or 0 if it is invalid or the value is no string. */
  readTime(slot: number): number {
    const { words } = this;
    if (words[slot + SLOT_TAG] !== TAG_STRING) return 0;
    const start = (words[slot + SLOT_START] as number) + 1;
    const hasUtcLength = (words[slot + SLOT_END] as number) - 1 - start === UTC_TIMESTAMP_BYTES;
    return hasUtcLength && parseUtcTimestamp(this.dataView, start) || Date.parse(this.readString(slot)) || 0;
  }

  /** Tests whether the value is an unpooled string with anything between its quotes. */
  isNonEmptyString(slot: number): boolean {
    const { words } = this;
    const byteCount = (words[slot + SLOT_END] as number) - (words[slot + SLOT_START] as number);
    return words[slot + SLOT_TAG] === TAG_STRING && byteCount > 2;
  }

  /** Like `readString`, but may omit the middle of the string, leaving at least `endLength` characters at each end. */
  readStringEnds(slot: number, endLength: number): string {
    if (this.getTag(slot) !== TAG_STRING) return this.readString(slot);
    const start = this.words[slot + SLOT_START] as number;
    const end = this.words[slot + SLOT_END] as number;
    for (let byteCount = Math.ceil(endLength * 1.25) + MAX_ESCAPE_BYTES; 4 * byteCount < end - start; byteCount *= 2) {
      let [headEnd, tailStart] = [start + byteCount, end - byteCount];
      while (headEnd < tailStart && this.isNearEscape(headEnd)) headEnd++;
      while (headEnd < tailStart && this.isNearEscape(tailStart)) tailStart--;
      if (headEnd === tailStart) break;
      const head: string = JSON.parse(`${this.decodeRange(start, headEnd)}"`);
      const tail: string = JSON.parse(`"${this.decodeRange(tailStart, end)}`);
      // A cut inside a UTF-8 sequence leaves up to three replacement characters.
      if (Math.min(head.length, tail.length) >= endLength + 3) return head + tail;
    }
    return this.readString(slot);
  }

  /** Counts the lines of an unpooled string, or only those that start with the character `firstCode`. */
  countLines(slot: number, firstCode = -1): number {
    const { words } = this;
    if (words[slot + SLOT_TAG] !== TAG_STRING) return 0;
    const start = words[slot + SLOT_START] as number;
    return this.wasm.countStringLines(start + 1, (words[slot + SLOT_END] as number) - 1, firstCode);
  }

  /** Tests whether a cut before `address` could split an escape sequence. */
  private isNearEscape(address: number): boolean {
    for (let distance = 1; distance < MAX_ESCAPE_BYTES; distance++) {
      if (this.bytes[address - distance] === BACKSLASH) return true;
    }
    return false;
  }

  /** Returns a property key, because V8 compares those by address. */
  private decodeSymbol(index: number, length: number): string {
    const start = this.wasm.symbols.value + index * SYMBOL_BYTES;
    return Object.keys({ [this.decodeRange(start, start + length)]: true })[0] as string;
  }

  private decodeRange(start: number, end: number): string {
    return decoder.decode(this.bytes.subarray(start, end));
  }

  /** Growing the memory detaches its buffer, which leaves the typed arrays empty. */
  private refreshViews(): void {
    if (this.bytes.length) return;
    this.bytes = new Uint8Array(this.wasm.memory.buffer);
    this.words = new Int32Array(this.wasm.memory.buffer);
    this.dataView = new DataView(this.wasm.memory.buffer);
  }
}
