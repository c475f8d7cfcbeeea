import { assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { createJsoncEditor, createJsonEditor } from "./json_editor.ts";

const roundTripJson = (value: unknown) => JSON.parse(JSON.stringify(value));

Deno.test("JsonEditor.remove reverts an append byte for byte", async () => {
  const documents = fc.dictionary(fc.stringMatching(/^[a-c]{1,2}$/), fc.jsonValue({ maxDepth: 3 }), { minKeys: 1 });
  const layouts = fc.tuple(
    fc.constantFrom("", "  ", "\t", "    "),
    fc.constantFrom("\n", "\r\n"),
    fc.constantFrom("", "\uFEFF"),
  );
  await fc.assert(
    fc.property(
      documents,
      layouts,
      fc.option(fc.array(fc.integer())),
      fc.jsonValue(),
      (data, [indent, newline, bom], list, added) => {
        const before = { ...data, ...list && { hooks: { Stop: list } } };
        const text = bom + JSON.stringify(before, null, indent).replaceAll("\n", newline);
        const file = createJsonEditor(text, "test");
        const emptyPaths = file.listEmptyContainers().map(String);
        file.append(["hooks", "Stop"], added);
        assertEquals(
          JSON.parse(file.getText().replace(bom, "")),
          roundTripJson({ ...data, hooks: { Stop: [...list ?? [], added] } }),
        );
        file.remove(["hooks", "Stop", list?.length ?? 0], (path) => emptyPaths.includes(String(path)));
        assertEquals(file.getText(), text);
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});

Deno.test("createJsonEditor edits the last of two duplicate keys", () => {
  const file = createJsonEditor('{"a": [1], "a": [2]}', "test");
  file.append(["a"], 3);
  assertEquals(file.getText(), '{"a": [1], "a": [2, 3]}');
});

Deno.test("createJsonEditor treats an empty file as an empty object", () => {
  for (const text of ["", " \n", "\uFEFF"]) {
    const file = createJsonEditor(text, "test");
    file.set(["a", "b"], 1);
    assertEquals(file.getText().trimStart(), '{\n  "a": {\n    "b": 1\n  }\n}\n');
  }
});

Deno.test("createJsoncEditor inserts a property after the comments of the previous one", () => {
  const cases = {
    '{\n  "a": 1 // one, two\n}': '{\n  "a": 1, // one, two\n  "b": 2\n}',
    '{\r\n\t"a": 1, // one\r\n}': '{\r\n\t"a": 1, // one\r\n\t"b": 2,\r\n}',
    "{ // empty\n}": '{ // empty\n  "b": 2\n}',
    "// empty": '// empty\n{\n  "b": 2\n}\n',
  };
  for (const [text, expected] of Object.entries(cases)) {
    const editor = createJsoncEditor(text, "test");
    editor.set(["b"], 2);
    assertEquals(editor.getText(), expected);
  }
});

Deno.test("createJsoncEditor preserves every comment and value", async () => {
  const trivia = fc.array(fc.constantFrom(" ", "\n", "// note,\n", "/* note, // */")).map((parts) => parts.join(""));
  const members = fc.constantFrom([], ['"a":', "1"], ['"a":', "1", ","]);
  await fc.assert(
    fc.property(members, fc.array(trivia, { minLength: 5 }), (tokens, gaps) => {
      const text = ["{", ...tokens, "}"].map((token, index) => gaps[index] + token).join("");
      const editor = createJsoncEditor(text, "test");
      editor.set(["b"], [2]);
      assertEquals(roundTripJson(editor.get([])), { ...tokens.length && { a: 1 }, b: [2] });
      assertEquals(editor.getText().match(/note/g), text.match(/note/g));
    }),
    { seed: 1 },
  );
});
