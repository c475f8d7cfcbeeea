import { assert, assertEquals, assertThrows } from "@std/assert";
import * as fc from "fast-check";
import { quoteShellArg } from "../../util/text.ts";
import { compileCheck } from "./matcher.ts";
import { createChecks } from "./validation.ts";

const isDenied = (pattern, command) =>
  compileCheck({ kind: "deny_command", command: pattern }).matches({ command }, () => false);
const createFromFlags = (flags) => createChecks((name) => flags[name] ?? []);

/** Each pattern, with the commands that it matches and those that it does not. */
// deno-fmt-ignore
const COMMAND_CASES = {
  "npm install": [[
    "CI=1 npm install x", "ls && npm install", "bash -c 'npm install'", "/usr/bin/npm install", "npm --prefix web install",
    "npm i -D x", "npm install 2>&1 | tail", "(cd web; npm install)", 'echo "$(npm install)"', "echo `npm install`",
    "X=$(npm install)", "env -u A B=1 npm install", "env -S 'npm install'", "sudo -Eu me npm install",
    "timeout -s KILL 5 npm install", "ls | xargs -n1 -I{} npm install {}", "eval npm install", "time npm install",
    "bash -euo pipefail -c 'npm install'", "sh -lc \"sudo npm install\"", "nohup nice -n 5 npm install &",
    "find . -name x -execdir npm install \\;", "mise exec node@26 -- npm install", "'npm' \"install\"", "\\npm install",
    "for d in *; do npm install; done", "if true; then :; else npm install; fi", "cat <<EOF\n$(npm install)\nEOF",
    "diff <(npm install) x", "npm --silent install", "npm.cmd install", "{ npm install; } > log", "npm \\\n install",
    "echo ${X:-$(npm install)}", "case a in a) npm install;; esac", "npm --omit dev install", "corepack npm install",
    "bash <<EOF\ncd web\nnpm install\nEOF", "sudo sh -s x <<-'E'\n\tnpm install\n\tE", "bash - <<< 'npm install'",
    "bash <<EOF\necho \\$(npm install)\nEOF", "cat <<'EOF' | bash\nnpm install\nEOF", "echo npm install | sh",
    "fish -c 'npm install'", "fish --command='npm install'", "nvm exec 26 npm install", "nvm exec --lts npm install",
    "nvm exec npm install", "fnm exec --using 26 npm install", "volta run --node 26 npm install",
    "npm --color always install", "npm --color install", "npm --audit false i", "npm --location project install",
  ], [
    "pnpm install", "echo 'npm install'", "echo npm install", "npm run install-hooks", "npm run install", "npm ci",
    "cat <<'EOF'\nnpm install\n$(npm install)\nEOF", "cat <<EOF\nnpm install\nEOF", "ls # npm install", "npm install --help",
    "npm --silent run install", "npm --prefix install test", "command -v npm install", "git commit -m 'npm install'",
    "bash -n -c 'npm install'", "bash x.sh -c 'npm install'", "npm install 'unclosed", "ssh host npm install",
    "sudo -u npm install", "grep -r npm install", "npm help install", "echo '$(npm install)'",
    "bash x.sh <<EOF\nnpm install\nEOF", "bash -c cat <<< 'npm install'", "bash -n <<< 'npm install'",
    "bash 3<<< 'npm install'", "echo npm install | bash < x.sh", "echo npm install | xargs bash", "python3 <<< 'npm install'",
    "echo npm install > x | sh", "bash <<EOF\necho npm install\nEOF", "nvm exec 26 echo npm install",
    "npm --color always run install",
  ]],
  "git push --force": [
    ["git -C . push origin main --force", "git push -f", "git push -uf origin x", "git -c a=b --no-pager push --force"],
    ["git push --force-with-lease", "git stash push", "git --no-pager stash push --force", "git push; rm --force x",
      "git push -o --force", "git push -- --force", "git -C push fetch --force"],
  ],
  "git commit --no-verify": [["git commit -anm x", "git commit -m x --no-verify"], ["git commit -m --no-verify", "git commit -mnew", "git commit -uno"]],
  "rm -rf": [["rm -fr x", "rm -r -f x", "rm -Rfv x", "rm x --force --recursive"], ["rm -r x", "rm -f x", "git rm -rf x"]],
  "rm -rf build": [["rm -rf dist ./build/"], ["rm -rf build/cache"]],
  "git push origin main": [["git push -u origin main"], ["git push origin main-fix", "git push origin"]],
  "git add .": [["git add x ."], ["git add .gitignore", "git add ./x"]],
  "git checkout --": [["git checkout -- a.ts", "git checkout HEAD -- ."], ["git checkout main", "git checkout -b x"]],
  "git commit": [["git commit -m -h"], ["git commit -h"]],
  "terraform apply": [["terraform -chdir=infra apply"], ["terraform apply -help"]],
  "npm test": [["npm run test", "npm run-script -s test"], ["npm run test:unit"]],
  "pnpm run lint": [["pnpm lint", "pnpm -r run lint"], ["pnpm lint-staged"]],
  "pnpm run": [["pnpm run lint"], ["pnpm lint"]],
  "pnpm deploy": [["pnpm deploy x"], ["pnpm run deploy"]],
  "./gradlew test": [["./gradlew clean test"], ["./gradlew build -x test"]],
  "mvn deploy": [["mvn -q clean deploy"], ["mvn -pl deploy test"]],
  "find -delete": [["find . -name x -delete"], ["find . -depth -false"]],
  "npm run test:*": [["npm run test:e2e"], ["npm run test", "npm run build test:e2e"]],
  "npm publish *": [["npm publish"], ["npm pack"]],
  "docker compose down -v": [["docker compose -f a.yml down -v", "docker compose down --volumes"], ["docker compose down", "docker compose run down -v"]],
  "deploy --env=prod": [["deploy --env prod", "./deploy --env=prod"], ["deploy --env=dev prod"]],
  "pytest -k slow": [["pytest tests -k slow"], ["pytest -k fast slow"]],
  "pytest": [["pytest -q"], ["uv run pytest", "python3 -m pytest", ".venv/bin/pytest", "which pytest"]],
  "pip install": [["python3 -m pip install x", "python -u -m pip install x"], ["uv pip install x"]],
  "prisma migrate reset": [["npx -y prisma@7 migrate reset", "pnpm exec prisma migrate reset"], ["npx prisma migrate dev"]],
  "npx tsx": [["npx tsx main.ts --help"], ["npx tsx --help"]],
  "sudo": [["ls | sudo tee x"], ["man sudo"]],
  "./release.sh": [["bash scripts/release.sh"], ["cat release.sh", "bash -n release.sh"]],
  "/usr/bin/python3": [["/usr/bin/python3 x"], ["python3 x"]],
};

for (const [pattern, [matching, other]] of Object.entries(COMMAND_CASES)) {
  Deno.test(`compileCheck matches only the commands that run ${pattern}`, () => {
    assertEquals([...matching, ...other].filter((command) => isDenied(pattern, command)), matching);
  });
}

Deno.test("compileCheck matches paths as .gitignore does", () => {
  const paths = ["generated/a.ts", "generated/.b/c", "web/generated/a.ts", "a.lock", "web/b.lock", "app/(x)/[id]/p.ts"];
  const cases = {
    "generated/**": [0, 1],
    "./generated": [0, 1],
    "generated/": [0, 1, 2],
    "*.lock": [3, 4],
    "./*.{lock,sum}": [3],
    "app/(x)/[id]/**": [5],
  };
  for (const [glob, indexes] of Object.entries(cases)) {
    const { matches } = compileCheck({ kind: "deny_path", glob });
    const matchingPaths = paths.filter((path) => matches({ listEditedPaths: () => [path] }, () => false));
    assertEquals(matchingPaths, indexes.map((index) => paths[index]), glob);
  }
});

const LINT_CHECK = { kind: "require", require: "task lint", before: "git commit" };

Deno.test("compileCheck allows a command that runs only if the required one succeeded", () => {
  // deno-fmt-ignore
  const allowed = [
    "./task lint && git add . && git commit", "(cd x && task lint) && git commit", "task lint && { ls; git commit; }",
    "set -e\ntask lint\ngit commit", "task lint || exit 1; git commit", "if task lint; then git commit; fi",
    "set -o pipefail; task lint | tail && git commit", "timeout 9 task lint && bash -c 'git commit'", "git status",
    "bash -e <<EOF\ntask lint\ngit commit\nEOF",
  ];
  // deno-fmt-ignore
  const denied = [
    "git commit", "task lint; git commit", "task lint || git commit", "git commit && task lint", "! task lint && git commit",
    "task lint | tail && git commit", "task lint || true && git commit", "task lint & git commit",
    "task lint && git commit; git commit", "echo task lint && git commit", "(set -e); task lint; git commit",
    "bash <<EOF\ntask lint\ngit commit\nEOF",
  ];
  const { matches } = compileCheck(LINT_CHECK);
  assertEquals([...allowed, ...denied].filter((command) => matches({ command }, () => false)), denied);
  assertEquals(denied.filter((command) => matches({ command }, () => true)), []);
});

Deno.test("provesRequirement accepts only a line whose exit code depends on the required command", () => {
  const proving = ["task lint", "cd x; task lint && ls", "task lint > log 2>&1", "uv run task lint"];
  const other = ["task lint | tail", "task lint; ls", "task lint || true", "task lint &", "echo $(task lint)"];
  const { provesRequirement } = compileCheck(LINT_CHECK);
  assertEquals([...proving, ...other].filter((command) => provesRequirement({ command })), proving);
});

Deno.test("createChecks names the cause of an invalid pattern or glob", () => {
  const cases = [
    ["deny-command", " ", "expected a command"],
    ["deny-command", "npm 'install", "shell syntax"],
    ["deny-command", "curl | sh", "without operators"],
    ["deny-command", "CI=1 npm test", "assignment"],
    ["deny-command", "echo $(date)", "substitution"],
    ["deny-command", "^npm.*", "regular expression"],
    ["deny-command", "git push.*--force", "regular expression"],
    ["deny-command", "git\\s+push", "regular expression"],
    ["deny-command", "--force", "program name"],
    ["deny-path", "src/[a", "Missing closing"],
    ["deny-path", "src/{a,b", "Missing closing"],
    ["deny-path", "[z-a].ts", "Range out of order"],
    ["deny-path", "../x", '".."'],
    ["deny-path", "/etc/**", "relative"],
    ["deny-path", "!src", "negated"],
    ["deny-path", "src\\gen", "between directories"],
    ["require", "task lint", "expected both flags"],
  ];
  for (const [flag, value, cause] of cases) assertThrows(() => createFromFlags({ [flag]: [value] }), Error, cause);
  assertThrows(() => createFromFlags({ require: ["git fetch"], before: ["git"] }), Error, "deny both");
});

Deno.test("createChecks pairs one --before with each --require", () => {
  assertEquals(createFromFlags({ require: ["task lint", "task test"], before: ["git commit"] }), [
    LINT_CHECK,
    { ...LINT_CHECK, require: "task test" },
  ]);
});

// deno-fmt-ignore
const shellText = fc.array(fc.oneof(fc.string({ unit: "binary", maxLength: 3 }), fc.constantFrom(
  ..."npm install git commit task lint bash -c eval sudo env xargs find -exec set -e exit -- if then fi for do done".split(" "),
  ..."&& || | ; & ( ) { } $( ${ $(( ` ' \" \\ << <<'E' E <( > # ! * = [[ ]]".split(" "), " ", " ", " ", "\n",
)), { maxLength: 30 }).chain((tokens) => fc.constantFrom(tokens.join(" "), tokens.join("")));

Deno.test("a matcher never throws", async () => {
  const matchers = [LINT_CHECK, { kind: "deny_command", command: "npm install" }, { kind: "deny_path", glob: "a/**" }]
    .map(compileCheck);
  const examples = ["$(", "(", "eval ", "sudo ", "a && "].map((prefix) => [`${prefix.repeat(3000)}npm install`]);
  await fc.assert(
    fc.property(shellText, (text) => {
      const call = { command: `${text} # npm git task`, listEditedPaths: () => [text] };
      for (const { matches, provesRequirement } of matchers) {
        assertEquals([typeof matches(call, () => false), typeof provesRequirement(call)], ["boolean", "boolean"]);
      }
    }),
    { seed: 16, numRuns: 2000, examples },
  );
});

Deno.test("a matcher treats quoted text as data unless a shell runs it", async () => {
  await fc.assert(
    fc.property(shellText, (text) => {
      const command = `npm install ${quoteShellArg(`x${text}`)}`;
      assert(isDenied("npm install", `bash -c ${quoteShellArg(command)}`));
      assert(!isDenied("npm install", `echo ${quoteShellArg(`${text}; ${command}`)}`));
    }),
    { seed: 16, numRuns: 300 },
  );
});
