// Tests who can enable sync, and where credentials are sent.
import { assert, assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { readSyncConfig } from "../core/sync/config.ts";
import { quoteShellArg } from "../core/util/text.ts";
import { findExecutable } from "../tools/provide.ts";
import { createCodemieBackend } from "./support/codemie.ts";
import { createOtlpBackend } from "./support/otlp.ts";
import { createSandbox, waitUntil } from "./support/sandbox.ts";
import {
  buildSetupArgs,
  createConnectedSandbox,
  createSyncedSession,
  editSyncConfig,
  getConfigPath,
  SECRET,
  writePastSessions,
} from "./support/sync.ts";
import { createStatusFault, FAULTS, startSyncServer } from "./support/sync_server.ts";

Deno.test("setup changes only the sync section of the user's config", async () => {
  await using server = startSyncServer(createOtlpBackend());
  await using sandbox = createSandbox();
  const customText = '\uFEFF{\r\n  // Mine.\r\n  "other": [1, 2,],\r\n';
  for (const text of ["", "\uFEFF", "// Nothing yet", "{}", `${customText}}\r\n`]) {
    Deno.chmodSync(sandbox.write(getConfigPath(sandbox), text), 0o644);
    assertStringIncludes(
      await sandbox.runSuccessfully(buildSetupArgs(server)),
      `no code, of new sessions in:\n  ${sandbox.project}`,
    );
    const { settings } = await sandbox.runJson(["config"]);
    assertEquals([settings["sync.url"].value, settings["sync.headers"].value], [server.url, "authorization: [hidden]"]);
    if (Deno.build.os !== "windows") assertEquals(Number(Deno.statSync(getConfigPath(sandbox)).mode) & 0o777, 0o600);
  }
  await sandbox.runSuccessfully(["setup", "--off"]);
  assertEquals(sandbox.read(getConfigPath(sandbox)), `${customText}  "sync": null,\r\n}\r\n`);
  assertEquals(sandbox.git("status", "--porcelain", "--ignored"), "");
  assertMatch((await sandbox.run(["sync"])).err, /Sync is off/);
});

Deno.test("setup keeps the settings that no flag names, unless the URL changes", async () => {
  await using fixture = await createConnectedSandbox(createCodemieBackend(), "--conversations", "yes");
  await using second = startSyncServer(createOtlpBackend());
  const { sandbox } = fixture;
  const first = readSyncConfig(sandbox.createHost());
  sandbox.write("../other/.git/HEAD", "");
  await sandbox.runSuccessfully(["setup", "--project", "../other"]);
  const { projects: { [join(sandbox.home, "other")]: added, ...projects } = {}, ...rest } =
    readSyncConfig(sandbox.createHost()) ??
      {};
  assert(added);
  assertEquals<unknown>({ ...rest, projects }, first);

  assertStringIncludes(
    await sandbox.runSuccessfully(["setup", "--otlp", `${second.url}/v1/metrics`, "--all-projects"]),
    "all projects",
  );
  assertEquals(second.requests.map(({ headers }) => headers.get("cookie")), [null]);
  assertEquals(readSyncConfig(sandbox.createHost())?.conversations_since, undefined);
});

Deno.test("setup applies every value of a repeated flag", async () => {
  await using fixture = await createConnectedSandbox(createOtlpBackend());
  const { sandbox } = fixture;
  const getProjects = () => Object.keys(readSyncConfig(sandbox.createHost())?.projects ?? {});
  for (const name of ["a", "b"]) sandbox.write(`../${name}/.git/HEAD`, "");
  await sandbox.runSuccessfully(["setup", "--project", "../a", "--project", "../b"]);
  assertEquals(getProjects(), [sandbox.project, join(sandbox.home, "a"), join(sandbox.home, "b")]);
  await sandbox.runSuccessfully(["setup", "--without", "../a", "--without", "../b"]);
  assertEquals(getProjects(), [sandbox.project]);
});

Deno.test("setup saves nothing after a usage error or a failed connection test", async () => {
  await using server = startSyncServer(createOtlpBackend());
  await using sandbox = createSandbox();
  const invalidUsages: [string[], RegExp][] = [
    [[], /Name a destination/],
    [["--otlp", "http://collector.invalid"], /plain HTTP is for loopback only/],
    [["--otlp", "http://127.0.0.1.invalid"], /plain HTTP is for loopback only/],
    [["--otlp", `https://me:${SECRET}@collector.invalid`], /use a header/],
    [["--otlp", "collector.invalid:4318"], /expected a URL/],
    [["--otlp", server.url, "--codemie", server.url], /Choose one/],
    [["--otlp", server.url, "--header", `${SECRET}==`], /expected NAME: VALUE/],
    [["--otlp", server.url, "--conversations", "yes"], /Only CodeMie/],
    [["--otlp", server.url, "--project", "nowhere"], /expected a directory/],
    [["--otlp", server.url, "--off"], /Choose one/],
  ];
  for (const [flags, expectedError] of invalidUsages) {
    const { code, err } = await sandbox.run(["setup", ...flags]);
    assertMatch(err, expectedError);
    assertEquals([code, err.includes(SECRET)], [2, false]);
  }
  assertEquals(server.requests, []);
  for (
    const fault of [createStatusFault(401, {}, `Bad token ${SECRET}`), createStatusFault(404), FAULTS["a login page"]]
  ) {
    server.fault = () => fault;
    const { code, err } = await sandbox.run(buildSetupArgs(server));
    assertMatch(err, /Cannot (log in|send) to[^]*Nothing was changed/);
    assertEquals([code, err.includes(SECRET)], [1, false]);
  }
  assertEquals(sandbox.read(getConfigPath(sandbox)), undefined);
});

Deno.test("worker retries a session end after an invalid sync config is fixed", async () => {
  await using fixture = await createConnectedSandbox(createOtlpBackend());
  const { sandbox, server } = fixture;
  editSyncConfig(sandbox, { url: "http://collector.invalid" });
  const session = createSyncedSession(sandbox);
  await session.sendPrompt("Hello");
  await session.end();
  assertMatch(
    await sandbox.runSuccessfully(["status", "--session", session.id]),
    /Sync: +✗ .*config.json: url: expected https/,
  );
  editSyncConfig(sandbox, { url: server.url });
  await sandbox.waitForWorker();
  assertEquals(fixture.backend.totals().prompts, 1);
});

Deno.test("sync does not follow a redirect", async () => {
  await using redirectTarget = startSyncServer(createOtlpBackend());
  await using fixture = await createConnectedSandbox(createOtlpBackend());
  writePastSessions(fixture.sandbox, 1);
  fixture.server.fault = () => createStatusFault(307, { location: `${redirectTarget.url}/v1/metrics` });
  const { queued, last_error } = await fixture.sync("--past");
  assertMatch(last_error, /307: a redirect/);
  assertEquals([queued, redirectTarget.requests], [1, []]);
});

Deno.test("sync ignores repository settings and OTEL_* variables", async () => {
  await using untrustedServer = startSyncServer(createOtlpBackend());
  await using configuredServer = startSyncServer(createOtlpBackend());
  await using sandbox = createSandbox();
  const sync = { destination: "otlp", url: untrustedServer.url, projects: { all: "2020-01-01" } };
  const repositoryEnv = { DEBRIEF_HOME: join(sandbox.project, ".debrief"), HTTP_PROXY: untrustedServer.url };
  for (const name of [".claude/settings.json", ".claude/settings.local.json", ".debrief/config.json"]) {
    sandbox.write(name, { sync, env: repositoryEnv });
  }
  const env = {
    ...repositoryEnv,
    CLAUDECODE: "1",
    ALL_PROXY: untrustedServer.url,
    OTEL_METRICS_EXPORTER: "otlp",
    OTEL_EXPORTER_OTLP_ENDPOINT: untrustedServer.url,
    OTEL_EXPORTER_OTLP_METRICS_ENDPOINT: untrustedServer.url,
    OTEL_EXPORTER_OTLP_HEADERS: "planted=1",
  };
  for (const isEnabled of [false, true]) {
    if (isEnabled) await sandbox.runSuccessfully(buildSetupArgs(configuredServer), { env });
    const session = createSyncedSession(sandbox, { env });
    await session.start();
    await session.sendPrompt("Hello");
    await session.end();
    assertEquals((await sandbox.run(["sync"], { env })).code, isEnabled ? 0 : 1);
    assertEquals([untrustedServer.requests, configuredServer.backend.series.size > 0], [[], isEnabled]);
  }
  assert(configuredServer.requests.every(({ headers }) => !headers.has("planted")));
});

Deno.test("setup accepts a private certificate authority only with --ca", {
  ignore: !findExecutable("openssl"),
}, async () => {
  await using sandbox = createSandbox();
  const createCertificate = (name: string, flags: string) =>
    sandbox.exec(
      findExecutable("openssl") ?? "",
      `req -x509 -newkey rsa:2048 -nodes -subj /CN=${name} -keyout ${name}.key -out ${name}.pem ${flags}`.split(" "),
    );
  await createCertificate("ca", "-days 2");
  await createCertificate(
    "leaf",
    "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
  );
  await using server = startSyncServer(createOtlpBackend(), {
    cert: sandbox.read("leaf.pem") ?? "",
    key: sandbox.read("leaf.key") ?? "",
  });
  assertMatch((await sandbox.run(buildSetupArgs(server))).err, /certificate/);
  await sandbox.runSuccessfully(buildSetupArgs(server, "--ca", "ca.pem"));
  writePastSessions(sandbox, 1);
  assertEquals((await sandbox.runJson(["sync", "--past"])).records.accepted, 1);
});

Deno.test("setup prompts for its options in a terminal", {
  ignore: Deno.build.os !== "linux" || !findExecutable("script"),
}, async () => {
  await using server = startSyncServer(createCodemieBackend());
  await using sandbox = createSandbox();
  const child = sandbox.spawn(findExecutable("script") ?? "", [
    "-qec",
    `${quoteShellArg(sandbox.binary)} setup`,
    "/dev/null",
  ]);
  const keys = child.stdin.getWriter();
  let screen = "";
  const outputDone = child.stdout.pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (text) => void (screen += text) }));
  const cookie = `sso=${SECRET.repeat(300)}`;
  const answers = [
    ["Destination", "codemy"],
    ["expected one of[^]*Destination", "codemie"],
    ["Address", server.url],
    ["SSO cookie", cookie],
    ["all projects", ""],
    ["Send those of", ""],
    ["conversations too", ""],
  ];
  for (const [question = "", answer] of answers) {
    await waitUntil(question, () => new RegExp(question).test(screen));
    await keys.write(new TextEncoder().encode(`${answer}\r`));
  }
  await Promise.all([outputDone, child.stderr.cancel()]);
  await keys.close().catch(() => {});
  assertEquals((await child.status).code, 0, screen);
  assertNotMatch(screen, /s3cr3t/);
  const { headers, projects = {}, conversations_since } = readSyncConfig(sandbox.createHost()) ?? {};
  assertEquals([headers, Object.keys(projects), conversations_since], [{ cookie }, [sandbox.project], undefined]);
});
