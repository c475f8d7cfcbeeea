// Edits JSON by splicing its text, so that everything outside an edit keeps its bytes. The editor of jsonc-parser would
// reformat the adjacent values.
import { getNodeValue, type Node, type ParseOptions } from "jsonc-parser";
import { formatPosition, JSONC_SYNTAX, parseJsonTree } from "./jsonc.ts";
import { detectLineEnding } from "./text.ts";

export type JsonPath = (string | number)[];

export interface JsonEditor {
  getText(): string;
  get(path: JsonPath): unknown;
  /** Sets the value at `path`, creating missing parent objects. An equal value keeps its formatting. */
  set(path: JsonPath, value: unknown): void;
  /** Appends `value` to the array at `path`, creating the array if it is missing. */
  append(path: JsonPath, value: unknown): void;
  /** Removes the value at `path`, then each container that becomes empty, unless `shouldKeep` accepts its path. */
  remove(path: JsonPath, shouldKeep?: (containerPath: JsonPath) => boolean): void;
  listEmptyContainers(): JsonPath[];
}

/** Opens strict JSON; `name` identifies it in errors. Agents ignore a whole file that has a comment or trailing comma. */
export function createJsonEditor(source: string, name: string): JsonEditor {
  return createEditor(source, name, { disallowComments: true });
}

/** Opens JSON with comments and trailing commas, and preserves both. It has no `remove`, which would drop comments. */
export function createJsoncEditor(source: string, name: string): Omit<JsonEditor, "remove"> {
  return createEditor(source, name, JSONC_SYNTAX);
}

const getEndOffset = (node: Node): number => node.offset + node.length;

function listEmptyContainers(node: Node | undefined, path: JsonPath): JsonPath[] {
  if (node?.children?.length === 0) return [path];
  return (node?.children ?? []).flatMap((child, index) => {
    if (child.type !== "property") return listEmptyContainers(child, [...path, index]);
    const [key, value] = child.children ?? [];
    return listEmptyContainers(value, [...path, key?.value]);
  });
}

function createEditor(text: string, name: string, syntax: ParseOptions): JsonEditor {
  const newline = detectLineEnding(text);
  if (!parseJsonTree(text, name, syntax)) text = `${text}${/\S$/.test(text) ? newline : ""}{}${newline}`;
  const indentUnit = /\n([ \t]+)[^\s*]/.exec(text)?.[1] ?? "  ";

  const spliceText = (start: number, end: number, replacement = ""): void =>
    void (text = text.slice(0, start) + replacement + text.slice(end));
  const getIndent = (offset: number): string =>
    /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1))?.[0] ?? "";
  const formatValue = (value: unknown, indent: string): string =>
    JSON.stringify(value, null, indentUnit).replaceAll("\n", newline + indent);

  function findNode(path: JsonPath): Node | undefined {
    let node = parseJsonTree(text, name, syntax);
    for (const key of path) {
      if (node?.type !== (typeof key === "number" ? "array" : "object")) return undefined;
      node = typeof key === "number"
        ? node.children?.[key]
        : node.children?.findLast(({ children }) => children?.[0]?.value === key)?.children?.[1];
    }
    return node;
  }

  function findContainer(path: JsonPath, type: "object" | "array"): Node | undefined {
    const node = findNode(path);
    if (!node || node.type === type) return node;
    const position = formatPosition(text, node.offset);
    throw new Error(`Cannot edit ${name}: expected ${path.join(".") || "the file"} to be an ${type} at ${position}`);
  }

  /** Inserts a last child after any comments, on its own line unless its siblings share the line of `parent`. */
  function insertChild(parent: Node, label: string, value: unknown): void {
    const lastChild = parent.children?.at(-1);
    const start = lastChild ? getEndOffset(lastChild) : parent.offset + 1;
    const end = getEndOffset(parent) - 1;
    const trivia = text.slice(start, end).trimEnd();
    const hasTrailingComma = trivia.replace(/\/\/.*|\/\*[^]*?\*\//g, "").includes(",");
    const parentIndent = getIndent(parent.offset);
    const indent = lastChild ? getIndent(lastChild.offset) : parentIndent + indentUnit;
    const isInline = lastChild && !text.slice(parent.offset, lastChild.offset).includes("\n") && !trivia.includes("//");
    const child = isInline
      ? ` ${label}${JSON.stringify(value)}`
      : newline + indent + label + formatValue(value, indent);
    if (!lastChild) spliceText(start, end, trivia + child + newline + parentIndent);
    else spliceText(start, start + trivia.length, hasTrailingComma ? `${trivia}${child},` : `,${trivia}${child}`);
  }

  function setValue(path: JsonPath, value: unknown): void {
    const node = findNode(path);
    if (node) {
      if (JSON.stringify(getNodeValue(node)) === JSON.stringify(value)) return;
      return spliceText(node.offset, getEndOffset(node), formatValue(value, getIndent(node.offset)));
    }
    const key = String(path.at(-1));
    // A null parent counts as missing.
    const parent = findNode(path.slice(0, -1))?.type !== "null" && findContainer(path.slice(0, -1), "object");
    if (parent) insertChild(parent, `${JSON.stringify(key)}: `, value);
    else setValue(path.slice(0, -1), { [key]: value });
  }

  function removeValue(path: JsonPath, shouldKeep?: (containerPath: JsonPath) => boolean): void {
    const parentPath = path.slice(0, -1);
    const [value, parent] = [findNode(path), findNode(parentPath)];
    if (!value || !parent?.children || !path.length) return;
    const node = value.parent?.type === "property" ? value.parent : value;
    const index = parent.children.findIndex((child) => child.offset === node.offset);
    const [previous, next] = [parent.children[index - 1], parent.children[index + 1]];
    if (previous) spliceText(getEndOffset(previous), getEndOffset(node));
    else if (next) spliceText(node.offset, next.offset);
    else if (parentPath.length && !shouldKeep?.(parentPath)) removeValue(parentPath, shouldKeep);
    else spliceText(parent.offset + 1, getEndOffset(parent) - 1);
  }

  findContainer([], "object");
  return {
    getText: () => text,
    get(path) {
      const node = findNode(path);
      return node && getNodeValue(node);
    },
    set: setValue,
    append(path, value) {
      const array = findContainer(path, "array");
      if (array) insertChild(array, "", value);
      else setValue(path, [value]);
    },
    remove: removeValue,
    listEmptyContainers: () => listEmptyContainers(findNode([]), []),
  };
}
