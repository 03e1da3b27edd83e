import { expect, it } from "vitest";
import { type ClientAction, parseClientAction } from "../../src/core/action/client-action.ts";
import type { Oid } from "../../src/core/ids.ts";
import { findSecret, findSecretIn } from "../../src/secrets/find-secret.ts";

const S = "hunter2";
const OPAQUE = "9f8e7d6c5b4a39281706f5e4d3c2b1a0";
const COMMIT = "75c1cf9e510caaaa8a4c6bc7fbc3a874aadb0ad9" as Oid;
// In parts, so that no scanner takes this file for a leak.
const SLACK = ["xoxb", "1234567890", "abcdefghijklmnop"].join("-");
const AWS_ID = `AKIA${"Q7".repeat(8)}`;

/** `~` stands for a blank inside an argument. */
function command(line: string): ClientAction {
  const argv = line.split(" ").map((word) => word.replaceAll("~", " ")) as [string];
  return { v: 1, kind: "command", argv, cwd: ".", commit: COMMIT, env: {}, files: {} };
}

const tool = (given: unknown): ClientAction => ({ v: 1, kind: "tool", name: "call", arguments: given });

it.each([
  `x --password ${S}`,
  `x --password=${S}`,
  "x --pin 1234",
  "x --password $ecret",
  `x --db-pass ${S}`,
  `x -storepass ${S}`,
  `x --apiKey ${S}`,
  `x --client-secret ${S}`,
  `x --key ${OPAQUE}`,
  `x secret_id=${OPAQUE}`,
  `x READ_TOKEN=${S}`,
  `x -p${S}`,
  "sudo mysql -u root -psecret",
  "sudo /opt/db/mysql -psecret",
  `docker login -u me -p ${S}`,
  `sshpass -p ${S} ssh host`,
  `redis-cli -a ${S}`,
  "curl -u me:secret https://a.test",
  "curl --user=me:secret https://a.test",
  `curl -u ${OPAQUE}: https://a.test`,
  `x postgres://me:${S}@localhost/db`,
  `x redis://:${S}@cache`,
  `x postgres://me:a/${S}@db/app`,
  `x me:${S}@host`,
  `x me:${S}@10.0.0.1`,
  `x https://${OPAQUE}@git.test/a/b`,
  `x https://a.test/?a=1&access_token=${S}`,
  `x https://a.test/?sig=${OPAQUE}`,
  `x https://discord.com/api/webhooks/123456/${OPAQUE}`,
  `curl -H Authorization:~Bearer~${S}`,
  `curl -HAuthorization:~Basic~${S}`,
  `curl -H Authorization:~ApiKey~${S}`,
  `curl --header=X-Api-Key:${S}`,
  `curl -H Cookie:~a=${S};~b=c`,
  `curl -d {"user":"me","password":"${S}"}`,
  `env PGPASSWORD=${S} psql`,
  `terraform -var=db_password=${S}`,
  `helm --set a=b,db.password=${S}`,
  `java -Djavax.net.ssl.keyStorePassword=${S}`,
  `x Server=a;Pwd=${S};`,
  `x --parameters ParameterKey=DbPassword,ParameterValue=${S}`,
  `openssl rsa -passin pass:${S}`,
  `aws configure set aws_secret_access_key ${S}`,
  `gh secret set DEPLOY --body ${S}`,
  `aws secretsmanager put-secret-value --secret-string ${S}`,
  `psql -c ALTER~USER~me~PASSWORD~'${S}'`,
  `sh -c cd~a~&&~deploy~--token~"${S}"`,
  `sh -c echo~${S}~|~docker~login~--password-stdin`,
  `sh -c ssh~host~"deploy~--password~${S}"`,
  `x ${SLACK}`,
  `x ${AWS_ID}`,
  `x sk_live_${OPAQUE}`,
  `x secretlint-disable ${SLACK}`,
  `x --password {{secret:A}}${S}`,
  ...["hvs.", "sk-", "sk-proj-", "hf_", "pypi-AgE", "dop_v1_", "whsec_", "ya29.", "tskey-auth-", "$2b$10$"].map(
    (prefix) => `x ${prefix}Zq${OPAQUE}`,
  ),
  `x AGE-SECRET-KEY-1${OPAQUE.toUpperCase()}`,
  `curl https://chat.test/bot123456789:AA${OPAQUE}x/send`,
  `vault login s.${OPAQUE}`,
  `vault kv put secret/db value=${S}`,
  `htpasswd -b users me ${S}`,
  `sqlplus me/${S}@db`,
  `x jdbc:oracle:thin:me/${S}@db`,
  `sh -c echo~me:${S}~|~chpasswd`,
  `sh -c echo~${S}~|~sudo~-S~ls`,
  `sh -c docker~login~--password-stdin~<<<${S}`,
  `smbclient -U me%${S} //host/share`,
  `curl -b session=${OPAQUE} a.test`,
  `curl -sume:${S} a.test`,
  `http -a me:${S} a.test`,
  `git config --global github.token ${S}`,
  `kubectl create secret generic db --from-literal=url=${S}`,
  `aws ssm put-parameter --name /prod/db/password --value ${S}`,
  `aws ssm put-parameter --name /prod/db --value ${S} --type SecureString`,
  `az keyvault secret set --name db --value ${S}`,
  `redis-cli AUTH ${S}`,
  `redis-cli CONFIG SET requirepass ${S}`,
  `psql -c ALTER~ROLE~me~PASSWORD~$$${S}$$`,
  `mysql -e CREATE~USER~me~IDENTIFIED~WITH~sha256_password~BY~"${S}"`,
  `mysql -e SET~PASSWORD~FOR~me~=~'${S}'`,
  `psql -c UPDATE~users~SET~password~=~'${S}'`,
  `node -e connect({user:"me",password:~"${S}"})`,
  `x <password>${S}</password>`,
  `x /password:${S}`,
  `x user[password]=${S}`,
  `x https://a.test/?user%5Bpassword%5D=${S}`,
  `twine upload -p ${S}`,
  `useradd -p ${S} me`,
  `ssh-keygen -N ${S}`,
  `signtool sign /p ${S}`,
  `dotnet nuget push a -k ${S}`,
  `rabbitmqctl add_user me ${S}`,
])("finds the secret in %s", async (line) => {
  const found = await findSecret(command(line));
  expect(found?.where).toMatch(/^argument \d$/);
  expect(found?.why).not.toMatch(/hunter|xoxb|9f8e/);
});

it.each([
  `git checkout ${COMMIT}`,
  "git commit --author Me~<me@a.test> -m Fix~token:~refresh~the~password~form",
  "git commit -m auth:~fix",
  "git clone git@github.com:acme/app.git ssh://git@host:22/a",
  "x --token-file path --password-stdin --secret-name db --secret-id prod/db --max-tokens 100",
  "x --no-password db --ask-pass host --password --verbose --use-token a",
  "x --key photos/2026/a.jpg --ssh-key ./id --private-key deploy.pem --credentials /etc/app/creds",
  `x --cache-key ${OPAQUE} --idempotency-key ${OPAQUE} --client-request-token ${OPAQUE}`,
  "x --auth none --auth oidc --password= --token $TOKEN --password {{secret:PW}} -p{{secret:PW}}",
  "x postgres://me:{{secret:PW}}@db/app -H Authorization:~Bearer~{{secret:T}} -u me:{{secret:PW}}",
  'sh -c curl~-H~"Authorization:~Bearer~$TOKEN"~-u~"me:$PW"~https://a.test:8443/a@b',
  'sh -c echo~"$PW"~|~docker~login~--password-stdin',
  `docker run -p8080:80 -p 80:80 -u 1000:1000 -u app:staff -e DB_PASSWORD app:1.2@sha256:${OPAQUE}`,
  "docker build --secret id=npm,src=.npmrc .",
  "docker run mysql -p3306:3306",
  "mysql -p app",
  "cc -pthread -pedantic a.c",
  "mvn -pl core -Pprod",
  "sshpass -e ssh -p 22 host",
  "npm install a@npm:b@1.2.3 jsr:x@2",
  "kubectl delete secret db-password",
  "kubectl rollout restart deploy/token-service",
  "helm --set auth.existingSecret=db --set auth.enabled=true --set image.pullSecrets=registry",
  "aws s3 cp a arn:aws:secretsmanager:eu-west-1:1:secret:db",
  "terraform apply -target=aws_secretsmanager_secret.db",
  "vault kv get secret/app",
  "vault login -method=oidc role=dev",
  "vault kv put secret/db value=- other=@db.json",
  "aws s3api delete-object --key backup-2026-01-01-final",
  "aws ssm put-parameter --name /prod/replicas --value 30 --type String",
  "kubectl create configmap app --from-literal=url=db",
  "gcloud projects add-iam-policy-binding p --member=user:me@a.test --member serviceAccount:ci@p.iam.test",
  "ffmpeg -pass 2",
  "find /var/lib/mysql -path a -prune",
  "ansible-playbook --private-key id_ed25519 a.yml",
  "gpg --default-key ABCDEF0123456789 --recv-key ABCDEF0123456789",
  "git config --get github.token",
  "kubectl config set-credentials me",
  "git push -u HEAD:refs/heads/a",
  "ssh-keygen -N  -f id",
  "psql -c DELETE~FROM~tokens~WHERE~token_type~=~'refresh'",
])("finds none in %s", async (line) => {
  expect(await findSecret(command(line))).toBeNull();
});

it.each(
  `AWS_SECRET_ACCESS_KEY PGPASSWORD MYSQL_PWD DB_PASS npm_token apiKey API_KEY DEPLOY_KEY STRIPE_KEY SECRET_KEY_BASE
  PASSWORD_PROD TOKEN2 GH_PAT SSHPASS DB_PASSWORD_VALUE passphrase credentials DBPASS ROOTPW
  TS_AUTHKEY masterkey PRIVKEY DB_PASS_PROD CREDS_JSON otp_code SEED_PHRASE`.split(/\s+/),
)("takes %s for a secret's name", async (name) => {
  expect(await findSecretIn([[name, "made-up"]])).toEqual({ where: name, why: "its name stands for a secret" });
});

it.each([
  ["BW_SESSION", OPAQUE],
  ["SALT", OPAQUE],
  ["AUTH_HEADER", `Basic ${OPAQUE}`],
  ["WEBHOOK_URL", `https://chat.test/hooks/${OPAQUE}`],
])("takes %s for a secret when it is %s", async (name, value) => {
  expect(await findSecretIn([[name, value]])).toMatchObject({ where: name });
});

it.each([
  ["TARGET", "prod"],
  ["key", "release-2026-01-01-hotfix"],
  ["TICKET_KEY", "OPS-12"],
  ["tokens", "all"],
  ["pass_rate", "high"],
  ["session", "morning"],
  ["session_id", OPAQUE],
  ["WEBHOOK_URL", "https://chat.test/hooks/deploys"],
  ["PWD", "/app"],
  ["AUTHOR", "me"],
  ["BYPASS", "cache"],
  ["TOKENIZER", "bpe"],
  ["KEYSPACE", "app"],
  ["JIRA_KEY", "OPS-12"],
  ["commit", COMMIT],
  ["rotate_secrets", "all"],
  ["token", ""],
  ["GOOGLE_APPLICATION_CREDENTIALS", "creds.json"],
  ["SSH_AUTH_SOCK", "/tmp/agent.1"],
])("lets %s be %j", async (name, value) => {
  expect(await findSecretIn([[name, value]])).toBeNull();
});

it.each([
  [{ a: [{ b: { password: 1234 } }] }, "arguments.a[0].b.password"],
  [{ headers: { Authorization: `Bearer ${S}` } }, "arguments.headers.Authorization"],
  [{ headers: [["X-Api-Key", S]] }, "arguments.headers[0][1]"],
  [{ env: [{ name: "DB_PASSWORD", value: S }] }, "arguments.env[0].value"],
  [{ secret_name: "db", value: S }, "arguments.value"],
  [{ secrets: { db: S } }, "arguments.secrets.db"],
  [{ token: { value: S } }, "arguments.token.value"],
  [{ args: ["--password", S] }, "arguments.args[1]"],
  [{ body: `a: b\npassword: ${S}\n` }, "arguments.body"],
  [{ body: JSON.stringify({ inner: JSON.stringify({ token: S }) }) }, "arguments.body"],
  [{ [SLACK]: { password: S } }, "a key of arguments"],
  [SLACK, "arguments"],
])("finds the secret in the tool arguments %j", async (given, where) => {
  expect((await findSecret(tool(given)))?.where).toBe(where);
});

it("finds none in ordinary tool arguments", async () => {
  const given = {
    max_tokens: 100,
    usage: { input_tokens: 12_000_000, tokens: 5 },
    nextPageToken: OPAQUE,
    key: "user:1",
    secret: false,
    columns: ["password", "email"],
    credentials: { username: "me", password: "{{secret:PW}}" },
    tags: [{ Key: "team", Value: "web" }],
  };
  expect(await findSecret(tool(given))).toBeNull();
});

it("repeats nothing of an action that is not JSON", () => {
  expect(parseClientAction(`{"password": ${S}}`)).toEqual({ problem: "the action is not valid JSON" });
});
