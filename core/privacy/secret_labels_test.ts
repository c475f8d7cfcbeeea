import { assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { redact } from "./redact.ts";

/** Splits a block into one case per line. `⏎` stands for a newline and `´` for a backtick. */
const parseCases = (block) => block.trim().split("\n").map((line) => line.replaceAll("⏎", "\n").replaceAll("´", "`"));

/** `§` marks the secret. */
const LABELED_FORMS = parseCases(`
STRIPE_KEY=§
export MAPS_KEY="§" and retry
SECRET=§ npm start
SECRET_KEY_BASE=§
SECRET_SAUCE: §
SECRETVALUE=§
DB_PASSWORD_PROD = §
PGPASSWORD=§ psql
API_KEY_2=§
MYSQL_PWD=§
SMTP_PASS: §
SENTRY_AUTH=§
$env:DEPLOY_TOKEN = '§'
ENV APP_SECRET §
AccountName=shop;AccountKey=§;EndpointSuffix=example.test
Server=db;Uid=sa;Pwd=§;
API key: §
The api key is §.
my access token is §, keep it
Client secret = §
password: ´§´
´password´: ´§´
´API_KEY=§´
password: “§”
password: ‘§’
Passwort: „§“
contraseña: «§»
password: **§**
**Password:** §
**Password**: §
- **API key**: ´§´
the password is **§**
password：§
token＝§
Password:⏎§
Password:\r⏎\r⏎  §\r⏎Thanks
Here is the API key:⏎´´´⏎§⏎´´´
password: |⏎  §
password⏎§
the password is §
No, the password is § and not the old one
the password was "§"
the password's §
the password is: §
the password for the staging database is §
the password for admin: §
password (staging): §
the token I use is §
I changed the password to §
the password is now §
the password should be §
the new password will be §
the password is actually §
set the secret to §
log in with password § please
password - §
password -> §
use § as the password
§ is the admin password
--password §
deploy --token § --force
--api-key=§
--client-secret '§'
-Dsonar.password=§
-Password §
curl -u admin:§ https://example.test
curl -sSu "admin:§" https://example.test
curl --user admin:§
mysql -u root -p§ shop
sshpass -p § ssh host
ssh-keygen -t ed25519 -N "§" -f key
gh secret set DEPLOY --body "§"
smbclient //host/share -U admin%§
http -a admin:§ example.test
docker login -u me -p §
redis-cli -h cache -a §
aws configure set aws_secret_access_key §
machine example.test login me password §
X-Api-Key: §
-H 'X-Auth-Token: §'
Authorization: Token §
Authorization: §
Cookie: §
https://example.test/v1?key=§&page=2
https://example.test/v1?a=1&sig=§
https://example.test/cb#access_token=§&state=1
{"apiKey":"§"}
{\\"password\\": \\"§\\"}
'password' => '§',
config["secret"] = "§"
const signingKey = "§";
const password: string = "§";
setPassword("§")
headers.set("x-api-key", "§")
<password>§</password>
<add key="ApiKey" value="§"/>
- name: DB_PASSWORD⏎  value: §
| password | § |
CREATE USER app WITH PASSWORD '§';
credentials: §
the credentials are admin / §
login: admin/§
pw: §
la contraseña es §
la contraseña de la base de datos es §
la clave es §
clave de API: §
el token es §
das Passwort ist §
das Passwort für die Datenbank lautet §
Datenbankpasswort: §
API-Schlüssel: §
der Schlüssel ist §
密码是§，不要提交
数据库密码：§。
密码为 §
把密码改成§
密钥§不要泄露
令牌：§
API key 是 §
パスワードは§です
パスワード：「§」
パスワードを§に変更して
APIキーは § です
トークン: §
mot de passe : §
the password, by the way, is §
Wrong password. It's §
la contraseña nueva es §
cambia la contraseña a §
DBPASS=§
MYKEY=§
SECRET_ID=§
JSESSIONID=§
keytool -storepass §
--access-token \\⏎  §
password = b"§"
password = """§"""
auth=("admin", "§")
redis AUTH §
AUTH §
AUTH default §
CONFIG SET requirepass "§"
masterauth §
root:§@tcp(127.0.0.1:3306)/shop
jdbc:oracle:thin:scott/§@db:1521/shop
CREATE USER app IDENTIFIED BY §;
CREATE USER app IDENTIFIED WITH caching_sha2_password BY '§';
<property name="password">§</property>
ConvertTo-SecureString "§" -AsPlainText
echo "§" | sudo -S apt update
echo § | docker login --password-stdin
ldapsearch -D cn=admin -w §
unzip -P § backup.zip
`);

async function findMismatches(forms, secrets) {
  const mismatches = [];
  for (const form of forms) {
    for (const secret of secrets) {
      const actual = await redact(form.replace("§", () => secret));
      // A user name that is joined to the secret may be redacted with it.
      const expected = form.replace("§", "[redacted]");
      if (![expected, expected.replace(/admin ?\/ ?/, "")].includes(actual)) mismatches.push(`${secret}: ${actual}`);
    }
  }
  return mismatches;
}

Deno.test("redact replaces a labeled value in each syntax and language", async () => {
  const secrets = ["hunter22", "Tr0ub4dor&3x", "9f8e7d6c5b4a39281706f5e4d3c2b1a0", "blue-Otter-42", "p@ss/W0rd!"];
  assertEquals(await findMismatches(LABELED_FORMS, secrets), []);
});

Deno.test("redact replaces a dictionary word after a strong label", async () => {
  const forms = parseCases(`
the password is §
the password is §, so stop asking
the password is § and the user is sam
Password: §
password: § (staging)
API key: §
--password § --verbose
redis AUTH §
requirepass §
MAPS_KEY=§
la contraseña es §.
das Passwort lautet §
密码是§。
パスワードは§です
`);
  assertEquals(await findMismatches(forms, ["swordfish", "Sunshine", "LETMEIN", "openSesame", "482913"]), []);
});

Deno.test("redact replaces a whole passphrase or cookie list", async () => {
  const phraseForms = ["passphrase: §", "the seed phrase is §.", 'the password is "§"', "password: §\nuser: sam"];
  assertEquals(await findMismatches(phraseForms, ["amber otter piano cloud"]), []);
  const cookieForms = ["Cookie: §", "curl -H 'Cookie: §' host", "Set-Cookie: §; Secure", '--cookie "§"'];
  assertEquals(await findMismatches(cookieForms, ["sid=abc", "theme=dark; sid=a1b2c3"]), []);
});

Deno.test("redact replaces a generated value anywhere in the sentence of a label", async () => {
  const forms = ["Rotate the token, the leaked one being §, today", "密钥我放在这里了 §"];
  assertEquals(await findMismatches(forms, ["9f8e7d6c5b4a39281706f5e4d3c2b1a0", "k3j9x0q2m8w7z4t1"]), []);
});

Deno.test("redact leaves text that only mentions a credential unchanged", async () => {
  const texts = parseCases(`
No, the token is expired.
The password is wrong, and the API key is missing.
The password is stored in the vault.
the password is too short
The secret is to keep functions small.
The key is consistency.
Key: use small commits
The token is a JWT, and the password is bcrypt-hashed.
The password is SHA-256 encoded
Never pass the --token flag, and drop --password from the docs.
Use --password-stdin instead, or --token <TOKEN>, or --token $TOKEN.
Fix the token bug from commit 3f2a9c1d5e7b4a6c8d0e1f2a3b4c5d6e7f8a9b0c and 3f2a9c1
The token for session 442a5375-7c53-4633-8165-489fdd76aab0 expired
{"sessionId":"442a5375-7c53-4633-8165-489fdd76aab0"}
PASSWORD_FILE=/run/secrets/db and TOKEN_TTL=3600 and MAX_TOKENS=4096
SSH_KEY=~/.ssh/id_ed25519
The private key is ./certs/server.pem
See src/auth/token.ts:120 and /home/sam/Projects/Shop2/src/components/LoginForm.tsx
PRIMARY_KEY=id, sort_key=name, cacheKey=user
input_tokens: 120000, tokenizer=cl100k_base
password: string;
privateKey: Uint8Array,
token: accessToken,
const token = await getToken(user);
password = request.form.password
api_key=api_key, password=config.password
API_KEY=\${{ secrets.API_KEY }}
ANTHROPIC_API_KEY=sk-ant-... npm test
<li key={item.id}>
sorted(rows, key=len)
password:⏎  required: true
API_KEY=⏎PORT=3000
All tests pass: 120/120. Second pass: cleanup.
| lint | PASS | PASS |
docker run -u 1000:1000 image && git push -u origin main:main && mkdir -p out
rsync -a host:backup .
Redis AUTH failed, so run the redis AUTH command and set requirepass in redis.conf
The AUTH module is slow, and redis auth is optional
echo $TOKEN | docker login --password-stdin
Set the ´password´ field and the ´token´ header
the "password" field and the "token" header
integrity sha512-q7Zk2Xw9Lmq7Zk2Xw9Lmq7Zk2Xw9Lmq7Zk2Xw9Lm==
convertUtf8ToBase64UrlSafeString and Ed25519PublicKeyToIpnsName
La contraseña es incorrecta y el token está caducado.
La clave es usar pnpm.
Das Passwort ist falsch, und der Token ist abgelaufen.
密码是错误的，令牌已过期。
パスワードは必須です。トークンが期限切れです。
`);
  const changed = [];
  for (const text of texts) if (await redact(text) !== text) changed.push(await redact(text));
  assertEquals(changed, []);
});

Deno.test("redact removes every secret from a mix of forms, and is idempotent", async () => {
  const forms = fc.array(fc.constantFrom(...LABELED_FORMS), { minLength: 1, maxLength: 4 });
  const secret = fc.stringMatching(/^[g-z]{3}\d[A-Z][A-Za-z0-9]{5,30}$/);
  await fc.assert(
    fc.asyncProperty(forms, secret, async (forms, secret) => {
      const output = await redact(forms.join("\n").replaceAll("§", secret));
      assertEquals(output.includes(secret), false, output);
      assertEquals(await redact(output), output);
    }),
    { seed: 1, numRuns: 500 },
  );
});
