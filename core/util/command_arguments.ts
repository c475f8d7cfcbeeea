// Splits a program's arguments into flags and operands, which requires knowing the flags that take a value.

/** The flags that take the next argument as their value, by program or by program and subcommand. */
const VALUE_FLAGS = new Map(
  Object.entries({
    git: "-C -c --git-dir --work-tree --namespace --config-env",
    "git commit": "-m -F -t --message --file --author --date --fixup --squash --trailer",
    "git push": "-o --push-option --repo",
    "git stash": "-m --message",
    "git tag": "-m -F --message --file",
    "git merge": "-m -F -s -X",
    "git clean": "-e --exclude",
    "git log": "-n -S -G --grep --author",
    gh: "-R --repo --title --body --search",
    npm: "-C -w --prefix --workspace --registry --loglevel --cache --userconfig --tag --omit --include " +
      "--access --audit-level --before --cpu --install-strategy --libc --location --only --os --otp --scope --script-shell",
    pnpm: "-C -F --dir --filter --registry --loglevel --reporter --package",
    yarn: "--cwd --registry",
    bun: "-F --cwd --filter",
    cargo: "-C -Z -p --config --color --manifest-path --package",
    go: "-C",
    make: "-C -f -I --directory --file",
    ...Object.fromEntries(["gradle", "gradlew"].map((program) => [program, "-p -x --exclude-task --task --tests"])),
    ...Object.fromEntries(["mvn", "mvnw"].map((program) => [program, "-f -P -pl -rf --projects"])),
    just: "-d -f --justfile --working-directory",
    docker: "-c -H -l --context --host --config --log-level",
    "docker compose": "-p --file --project-name --project-directory --profile --env-file",
    kubectl: "-n --namespace --context --cluster --kubeconfig --user",
    helm: "-n --namespace --kube-context --kubeconfig",
    aws: "--profile --region --output --endpoint-url",
    gcloud: "--project --account --configuration",
    uv: "-p --directory --project --python --with --extra --group --package --env-file",
    uvx: "-p --from --python --with",
    poetry: "-C -P --directory --project",
    grep: "-e -f",
    sed: "-e -f",
    env: "-u -C -S --unset --chdir --split-string",
    sudo: "-u -g -p -C -D -R -T -U -r -t --user --group --prompt --chdir",
    doas: "-u -C",
    timeout: "-s -k --signal --kill-after",
    nice: "-n --adjustment",
    ionice: "-c -n --class --classdata",
    time: "-f -o --format --output",
    exec: "-a",
    stdbuf: "-i -o -e",
    flock: "-w -E --timeout",
    watch: "-n --interval",
    xargs: "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs",
    npx: "-p -w --package --workspace",
    fnm: "--using",
    volta: "--node --npm --pnpm --yarn --env",
    sh: "-o -O --rcfile --init-file",
    python: "-c -m -W -X",
  }).map(([command, flags]) => [command, flags.split(" ")]),
);

/** A program, a flag whose value is optional, and a next argument that is that value. */
const OPTIONAL_VALUE = /^(?:\S+ --color (?:always|never|auto)|p?npm --\S+ (?:true|false))$/;

/** The short flags whose optional value is attached, so that `git commit -uno` has no `-n`. */
const ATTACHED_VALUE_FLAG = /^git commit -[uS]$/;

/** The programs whose long flags have one dash, so that `-delete` is not six short flags. */
const SINGLE_DASH_PROGRAMS = new Set(
  "find go java mvn mvnw terraform tofu ffmpeg gcc clang openssl xcodebuild".split(" "),
);

export interface Flag {
  /** The name with its dashes. `-rf` yields `-r` and `-f`. */
  name: string;
  value?: string;
}

export interface Operand {
  text: string;
  /** The index in the argument list. */
  index: number;
  /** The flag directly before the operand. If `VALUE_FLAGS` lacks that flag, the operand may be its value. */
  precedingFlag?: Flag;
}

export interface ParsedArguments {
  flags: Flag[];
  operands: Operand[];
}

/** Parses the `args` of `program`. With `maxOperandCount`, parsing ends at that operand. */
export function parseArguments(program: string, args: string[], maxOperandCount = Infinity): ParsedArguments {
  const flags: Flag[] = [];
  const operands: Operand[] = [];
  const takesValue = (name: string): boolean =>
    [program, `${program} ${operands[0]?.text}`].some((command) => VALUE_FLAGS.get(command)?.includes(name));
  const endsCluster = (name: string): boolean =>
    takesValue(name) || ATTACHED_VALUE_FLAG.test(`${program} ${operands[0]?.text} ${name}`);
  let precedingFlag: Flag | undefined;
  let hasFlagsEnded = false;
  for (let index = 0; index < args.length && operands.length < maxOperandCount; index++) {
    const text = args[index] ?? "";
    if (hasFlagsEnded || !/^-\S/.test(text)) {
      operands.push({ text, index, precedingFlag });
      precedingFlag = undefined;
    } else if (text === "--") {
      hasFlagsEnded = true;
      precedingFlag = undefined;
    } else {
      const isLong = text.startsWith("--") || SINGLE_DASH_PROGRAMS.has(program);
      const lastFlag = isLong ? parseLongFlag(text) : parseShortFlags(text, endsCluster, flags);
      if (takesValue(lastFlag.name) || OPTIONAL_VALUE.test(`${program} ${lastFlag.name} ${args[index + 1]}`)) {
        lastFlag.value ??= args[++index];
      }
      flags.push(lastFlag);
      precedingFlag = lastFlag.value === undefined ? lastFlag : undefined;
    }
  }
  return { flags, operands };
}

function parseLongFlag(text: string): Flag {
  const [name = "", ...valueParts] = text.split("=");
  return { name, value: valueParts.length ? valueParts.join("=") : undefined };
}

/** Returns the last flag of a cluster such as `-am`, with any attached value, and appends the others to `flags`. */
function parseShortFlags(text: string, endsCluster: (name: string) => boolean, flags: Flag[]): Flag {
  // In `-I/usr/include` and `-j4`, only the letters before the first other character can be flags.
  const letterCount = /^-(.[a-zA-Z]*)/s.exec(text)?.[1]?.length ?? 1;
  let index = 1;
  while (index < letterCount && !endsCluster(`-${text[index]}`)) flags.push({ name: `-${text[index++]}` });
  return { name: `-${text[index]}`, value: text.slice(index + 1).replace(/^=/, "") || undefined };
}
