// The constants that the AssemblyScript scanner shares with its TypeScript host. Both compilers read this file.

// Node types: what the scanner does with the value at one position of a schema.

/** Records the value's byte range. */
export const NODE_RANGE = 0;
/** Also copies a short ASCII value to the string pool, which the host decodes once for each batch. */
export const NODE_POOLED = 1;
/** Scans the declared fields of an object into a record, which has one slot for each field. */
export const NODE_OBJECT = 2;
/** Scans the items of an array into a linked list of slots. */
export const NODE_LIST = 3;
/** Scans the member values of an object into a linked list of slots. The slot after each in memory holds its key. */
export const NODE_MAP = 4;
/** Like `NODE_POOLED`, but keeps a string in the symbol table if there is room, so that the host decodes it once. */
export const NODE_INTERNED = 5;

// A slot is four 32-bit words. These are their indexes. A slot refers to another by its word index in memory.
export const SLOT_TAG = 0;
export const SLOT_START = 1;
export const SLOT_END = 2;
export const SLOT_NEXT = 3;
export const SLOT_WORD_COUNT = 4;

// Slot tags, which define the meaning of the start and end words.
export const TAG_MISSING = 0;
export const TAG_NULL = 1;
export const TAG_FALSE = 2;
export const TAG_TRUE = 3;
/** Start is the value. For the lower tags, start is 0. */
export const TAG_INTEGER = 4;
/** The range of a string's characters in the pool. */
export const TAG_POOLED_STRING = 5;
/** The range of any other value's JSON text in the pool. */
export const TAG_POOLED_JSON = 6;
/** The byte range of a string, including its quotes. */
export const TAG_STRING = 7;
/** The byte range of any other value. */
export const TAG_JSON = 8;
/** Start is the first slot of the record. In the slot of a line, end is the address of its newline. */
export const TAG_OBJECT = 9;
/** Start is the slot of the first item, or 0. */
export const TAG_LIST = 10;
/** A line that is neither blank (`TAG_MISSING`) nor exactly one JSON object. */
export const TAG_INVALID = 11;
/** Start is the index of a string in the symbol table, and end is its length. */
export const TAG_SYMBOL = 12;

// The symbol table is an open-addressing hash table that only grows.
export const SYMBOL_COUNT = 1024;
/** The size of an entry, which is the maximum length of a pooled value too. */
export const SYMBOL_BYTES = 128;
