import { assertEquals, assertNotMatch } from "@std/assert";
import * as fc from "fast-check";
import { getCommandNames } from "./command_names.ts";

function assertNames(expected: Record<string, string>) {
  const actual = Object.keys(expected).map((line) => [line, getCommandNames(line).join(";")]);
  assertEquals(Object.fromEntries(actual), expected);
}

Deno.test("getCommandNames returns the program, subcommand and task", () =>
  assertNames({
    "git -C web --no-pager log -3": "git log",
    "CI=1 npm --prefix web run test:e2e -- --grep cart": "npm run test:e2e",
    "/usr/bin/make -j4 TOKEN=abc deploy": "make deploy",
    "./task lint": "task lint",
    "./gradlew :app:compileDebugKotlin": "gradlew :app:compileDebugKotlin",
    "mise run lint": "mise run lint",
    "deno task check": "deno task check",
    "cargo +nightly test parser": "cargo test",
    "sudo timeout 5 uv run pytest tests/a.py": "pytest",
    "bash -lc 'go test ./...'": "go test",
    "g++ a.cc": "g++",
  }));

Deno.test("getCommandNames omits files, packages, hosts and flag values", () =>
  assertNames({
    "npm install leftpad": "npm install",
    "git checkout acme": "git checkout",
    "ssh production uptime": "ssh",
    "python acme": "python",
    "bash scripts/acme.sh": "bash",
    "uv run acme.py": "uv run",
    "make build/acme.o": "make",
    "bun run acme.ts": "bun run",
    "kubectl --token hunter get pods": "kubectl",
    "make -- acme": "make",
    "just a1b2c3d4e5f6a7b8c9d0": "just",
    "AKIA0123456789ABCDEF": "",
    "$EDITOR notes": "",
    "echo 'unterminated": "",
  }));

Deno.test("getCommandNames separates the commands that can have failed the line", () =>
  assertNames({
    "cd web && task fmt && task lint": "task fmt,task lint",
    "task lint 2>&1 | tail -5": "task lint",
    "git status; npm test": "npm test;git status",
    'git commit -m "$(cat <<EOF\nrm acme\nEOF\n)"': "git commit",
    "cd web && grep -r a . | head": "grep",
    "cd web": "cd",
  }));

Deno.test("getCommandNames never returns an argument that follows the name", async () => {
  const prefixes = fc.constantFrom("git push", "npm run build", "curl", "make test", "docker run", "node", "bash x.sh");
  const args = fc.array(fc.constantFrom("acme", "--acme", "-a", "acme=1", "--", "'acme b'", "/acme", "> acme"));
  await fc.assert(
    fc.property(
      prefixes,
      args,
      (prefix, args) => assertNotMatch(`${getCommandNames([prefix, ...args].join(" "))}`, /acme/),
    ),
    { seed: 1 },
  );
});
