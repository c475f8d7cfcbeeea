// An adapter declares the fields that it reads, and gets a view with one typed getter for each. A getter decodes its
// value when it is called, and gives a default for a missing or mistyped value, so one odd field affects no other.
//
// Views allocate nothing: there is one for each position in the schema, and it moves from value to value. So a view is
// valid only until its row has been parsed, and the view of a list item only during its `forEach` callback.
import {
  NODE_INTERNED,
  NODE_LIST,
  NODE_MAP,
  NODE_OBJECT,
  NODE_POOLED,
  NODE_RANGE,
  SLOT_WORD_COUNT,
  TAG_OBJECT,
} from "./scanner/protocol.ts";
import type { Scanner } from "./scanner/scanner.ts";

/**
 * - `"string"`: a string, else "". For short values such as ids and paths.
 * - `"symbol"`: the same, and faster for a value that many rows repeat, such as a type or a model's name.
 * - `"time"`: `Date.parse` of a string, else 0.
 * - `"count"`: a finite number above zero, else 0.
 * - `"value"`: what `JSON.parse` gives, or undefined if the field is missing.
 * - `"text"`: a `TextView`. For strings that may be long.
 * - `[item]`: a `ListView`.
 * - `{ "*": value }`: a `MapView`, for an object whose keys are data.
 * - `{ key: field }`: an `ObjectView`. Keys are ASCII identifiers.
 */
export type FieldSchema = keyof typeof NODE_TYPES | readonly [FieldSchema] | ObjectSchema;

const NODE_TYPES = {
  string: NODE_POOLED,
  symbol: NODE_INTERNED,
  time: NODE_RANGE,
  count: NODE_POOLED,
  value: NODE_POOLED,
  text: NODE_RANGE,
};

export interface ObjectSchema {
  readonly [key: string]: FieldSchema;
}

/** A string that is not decoded yet. Any other value reads as "". */
export interface TextView {
  readonly isEmpty: boolean;
  /** With `endLength`, decodes at least that many characters at each end, and may omit those between. */
  read(endLength?: number): string;
  /** Counts the lines without decoding them: all, or those that start with `marker`. */
  countLines(marker?: "+" | "-"): number;
}

/** An array. Any other value has no items. */
export interface ListView<Item> {
  forEach(visit: (item: Item) => void): void;
  /** The same value as text, for a field that holds either a string or an array. */
  readonly text: TextView;
}

/** The members of an object in source order, repeated keys included. Any other value has none. */
export interface MapView<Value> {
  forEach(visit: (value: Value, key: string) => void): void;
}

/** An object. For any other value, `isPresent` is false and all fields are missing. */
export type ObjectView<Schema> = { readonly [Key in keyof Schema]: FieldView<Schema[Key]> } & {
  readonly isPresent: boolean;
};

type FieldView<Schema> = Schema extends "string" | "symbol" ? string
  : Schema extends "count" | "time" ? number
  : Schema extends "value" ? unknown
  : Schema extends "text" ? TextView
  : Schema extends readonly [infer Item] ? ListView<FieldView<Item>>
  : Schema extends { readonly "*": infer Value } ? MapView<FieldView<Value>>
  : ObjectView<Schema>;

/** A schema that is registered with a scanner. */
export interface BoundSchema<Schema> {
  node: number;
  /** Moves the view to the row in `slot`. */
  readSlot(slot: number): ObjectView<Schema>;
}

/** Returns the value in `slot`, or moves a view to it. */
type SlotReader = (slot: number) => unknown;

/** Registers `schema` with `scanner`. */
export function bindSchema<Schema extends ObjectSchema>(scanner: Scanner, schema: Schema): BoundSchema<Schema> {
  return { node: createNode(scanner, schema), readSlot: createSlotReader(scanner, schema) } as BoundSchema<Schema>;
}

function createNode(scanner: Scanner, schema: FieldSchema): number {
  if (typeof schema === "string") return scanner.createNode(NODE_TYPES[schema]);
  if (isListSchema(schema)) return scanner.createNode(NODE_LIST, createNode(scanner, schema[0]));
  if (schema["*"]) return scanner.createNode(NODE_MAP, createNode(scanner, schema["*"]));
  const node = scanner.createNode(NODE_OBJECT);
  for (const key in schema) scanner.addField(node, key, createNode(scanner, schema[key] as FieldSchema));
  return node;
}

function isListSchema(schema: FieldSchema): schema is readonly [FieldSchema] {
  return Array.isArray(schema);
}

function createSlotReader(scanner: Scanner, schema: FieldSchema): SlotReader {
  switch (schema) {
    case "string":
      return (slot) => scanner.readString(slot);
    case "symbol":
      return (slot) => scanner.readSymbol(slot);
    case "time":
      return (slot) => scanner.readTime(slot);
    case "count":
      return (slot) => scanner.readCount(slot);
    case "value":
      return (slot) => scanner.readValue(slot);
    case "text": {
      const view = new SlotText(scanner);
      return (slot) => (view.slot = slot, view);
    }
  }
  if (isListSchema(schema)) {
    const view = new SlotList(scanner, createSlotReader(scanner, schema[0]));
    return (slot) => (view.text.slot = slot, view);
  }
  return schema["*"] ? createMapReader(scanner, schema["*"]) : createObjectReader(scanner, schema);
}

function createMapReader(scanner: Scanner, valueSchema: FieldSchema): SlotReader {
  const readValue = createSlotReader(scanner, valueSchema);
  let mapSlot = 0;
  const view: MapView<unknown> = {
    forEach(visit) {
      for (let slot = scanner.getFirstItem(mapSlot); slot; slot = scanner.getNext(slot)) {
        visit(readValue(slot), scanner.readString(slot + SLOT_WORD_COUNT));
      }
    },
  };
  return (slot) => (mapSlot = slot, view);
}

function createObjectReader(scanner: Scanner, schema: ObjectSchema): SlotReader {
  let objectSlot = 0;
  let record = 0;
  // Created on first use, because a hook reads few rows, and most of a schema does not occur in them.
  let view: unknown;

  /** Scalars have getters of their own, because V8 inlines a call only where it has a single target. */
  function createGetter(field: FieldSchema, offset: number): () => unknown {
    if (field === "string") return () => scanner.readString(record + offset);
    if (field === "symbol") return () => scanner.readSymbol(record + offset);
    if (field === "count") return () => scanner.readCount(record + offset);
    if (field === "value") return () => scanner.readValue(record + offset);
    const readField = createSlotReader(scanner, field);
    return () => readField(record + offset);
  }

  function createView(): unknown {
    const getters: PropertyDescriptorMap = { isPresent: { get: () => scanner.getTag(objectSlot) === TAG_OBJECT } };
    Object.keys(schema).forEach((key, index) => {
      getters[key] = { get: createGetter(schema[key] as FieldSchema, index * SLOT_WORD_COUNT) };
    });
    // V8 keeps accessors in its fast mode on a prototype, but not on an object that shares keys with other views.
    return Object.create(Object.defineProperties({}, getters));
  }

  return (slot) => {
    objectSlot = slot;
    record = scanner.getRecord(slot);
    return view ??= createView();
  };
}

class SlotText implements TextView {
  slot = 0;

  constructor(private readonly scanner: Scanner) {}

  get isEmpty(): boolean {
    return !this.scanner.isNonEmptyString(this.slot);
  }

  read(endLength?: number): string {
    const { scanner, slot } = this;
    return endLength === undefined ? scanner.readString(slot) : scanner.readStringEnds(slot, endLength);
  }

  countLines(marker?: string): number {
    return this.scanner.countLines(this.slot, marker?.charCodeAt(0));
  }
}

class SlotList implements ListView<unknown> {
  readonly text: SlotText;

  constructor(private readonly scanner: Scanner, private readonly readItem: SlotReader) {
    this.text = new SlotText(scanner);
  }

  forEach(visit: (item: unknown) => void): void {
    const { scanner, readItem } = this;
    for (let slot = scanner.getFirstItem(this.text.slot); slot; slot = scanner.getNext(slot)) visit(readItem(slot));
  }
}
