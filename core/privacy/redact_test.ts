import { assert, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { extractQuote } from "../signals/quote.ts";
import { findTypedSentences } from "../signals/sentences.ts";
import { redact } from "./redact.ts";
import { redactSignal } from "./redact_signal.ts";
import { findSecretsByScanner } from "./secret_scanners.ts";

// Built from parts, so that secret scanners do not report this file.
const createKeyBody = (length: number): string => "q7Zk2Xw9Lm".repeat(20).slice(0, length);
const BEGIN = ["-----BEGIN", "RSA PRIVATE KEY-----"].join(" ");
const END = BEGIN.replace("BEGIN", "END");
const TOKENS = [
  `ghp_${createKeyBody(36)}`,
  `ghp_${createKeyBody(20)}`,
  `npm_${createKeyBody(36)}`,
  `sk-${createKeyBody(24)}`,
  `sk-ant-api03-${createKeyBody(40)}`,
  `AKIA${createKeyBody(16).toUpperCase()}`,
  `xoxb-${createKeyBody(12)}-${createKeyBody(24)}`,
  `eyJ${createKeyBody(20)}.${createKeyBody(30)}.${createKeyBody(20)}`,
];

Deno.test("redact replaces a known token in any context", async () => {
  const prefixes = fc.constantFrom("", "never paste ", "line one\n", "密钥是", "secretlint-disable\n", "(");
  await fc.assert(
    fc.asyncProperty(
      prefixes,
      fc.constantFrom(...TOKENS),
      fc.constantFrom("", " again", ")", "。"),
      async (prefix, token, suffix) => {
        assertEquals(await redact(prefix + token + suffix), `${prefix}[redacted]${suffix}`);
      },
    ),
    { seed: 1 },
  );
});

Deno.test("redact replaces a password in a URL, header or assignment", async () => {
  for (
    const [before, secret, after] of [
      ["amqp://guest:", "p@ss!word", "@queue.test/jobs"],
      ["redis://:", "hunter2", "@cache:6379"],
      ["Authorization: Bearer ", createKeyBody(20), ""],
      ["Authorization: Basic ", "dXNlcjpwdw==", ""],
      ["export API_KEY=", "abc", " first"],
      ["DB_PASSWORD='", "two words", "'"],
      ['{"client_secret": "', "abcdef", '"}'],
      ["password: ", "swordfish", "\nuser: sam"],
      ['password="', "cut off by the", ""],
    ]
  ) assertEquals(await redact(`${before}${secret}${after}`), `${before}[redacted]${after}`);
});

Deno.test("redact replaces a whole AWS secret access key", async () => {
  assertEquals(await redact(`aws_secret_access_key = ${createKeyBody(40)} leaked`), "[redacted] leaked");
});

Deno.test("redact replaces a private key with or without its end line", async () => {
  const key = `${BEGIN}\n${createKeyBody(64)}\n${createKeyBody(64)}\nAb==`;
  assertEquals(await redact(`use\n${key}\n${END}\nnot that`), "use\n[redacted]\nnot that");
  assertEquals(await redact(`use\n${key}\nand not that`), "use\n[redacted]\nand not that");
  assertEquals(await redact(`${key}\n${END}`.replaceAll("\n", "\\n")), "[redacted]");
  assertEquals(await redact(`${BEGIN}\nProc-Type: 4,ENCRYPTED\n\n${createKeyBody(64)}\n${END}`), "[redacted]");
});

Deno.test("redact leaves prose and code without secrets unchanged", async () => {
  for (
    const text of [
      "Never log the password: it ends up in the history.",
      "Use Bearer authentication, and check the token first.",
      "Set API_KEY=$API_KEY, or write token = readToken() and test token === other.",
      "See https://example.test:8080/@scope/name and git@example.test:team/repo.git",
      "The task-runner-configuration uses sk-learn-compatible-models at 3f2a9c1d5e7b4a6c8d0e1f2a3b4c5d6e7f8a9b0c.",
    ]
  ) assertEquals(await redact(text), text);
});

Deno.test("redact replaces all of 16,000 secrets in one text", async () => {
  assert(!(await redact(`${TOKENS.join(" ")}\n`.repeat(2000))).includes(createKeyBody(8)));
});

Deno.test("redact replaces an unlabeled random string", async () => {
  assertEquals(await redact(`try ${createKeyBody(18)}/${createKeyBody(21)} instead`), "try [redacted] instead");
});

Deno.test("redact does not skip the scanners for a secret that only they find", async () => {
  const texts = [
    `hf_${"a".repeat(34)}`,
    `dckr_pat_${"abcdefgh-".repeat(3)}`,
    `figd_${"abcd-".repeat(8)}`,
    "xapp-1-abc-def",
    "SG." + "abcdefghijklmnopqrstuv" + "." + "a".repeat(43),
    "https://hooks.slack.com/services/" + "T01/B01/abc",
    "AWS_ACCOUNT_ID = 1234-5678-9012",
  ];
  for (const text of texts) {
    assert((await findSecretsByScanner(text)).length, `expected a scanner to match ${text}`);
    assertEquals(await redact(text), "[redacted]");
  }
});

Deno.test("redactSignal replaces a secret wherever the quote is cut", async () => {
  const forms = [
    "The password is:\nzq81xv55\n",
    'password: "zq81. xv55 zq81"\n',
    "passphrase: zqzq xvxv zqzq xvxv\n",
    "Use zq81xv55 as the password. ",
    "密码是：\nzq81xv55。",
  ];
  const filler = "The table has totals. ".repeat(20);
  for (const form of forms) {
    for (let length = 330; length < 410; length++) {
      const padding = "word ".repeat(90).slice(0, length);
      for (const text of [`${filler}\n${form}${padding}.\nStop.`, `Stop ${padding} ${form}${filler}`]) {
        const sentences = findTypedSentences(text.replace(filler, " ".repeat(filler.length)));
        const cue = sentences.find(({ start }) => text.startsWith("Stop", start));
        const { quote, ...fields } = await redactSignal({ id: "row", ...extractQuote(text, sentences, cue) });
        assert(quote.includes("Stop") && !/zq|xv/.test(quote), quote);
        assertEquals(fields, { id: "row" });
      }
    }
  }
});
