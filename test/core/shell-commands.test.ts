import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { invocationsOf } from "../../src/core/call/invocations.ts";
import { fitOf, patternWords, plainCommand, sightOf } from "../../src/core/call/match-command.ts";

const sight = (pattern, line) => sightOf(patternWords(pattern), invocationsOf(["bash", "-c", line]));
const lines = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => line.replaceAll("⏎", "\n").replaceAll("＄", "$").replaceAll("´", "`"));

test.for(
  lines(String.raw`
terraform apply
cd infra && terraform init; terraform apply -auto-approve || true
yes | terraform apply &
(terraform apply)
{ terraform apply; } > log
echo "$(terraform apply)"
echo ´terraform apply´
cat <(terraform apply)
X=$(terraform apply)
cat <<EOF⏎$(terraform apply)⏎EOF
echo ＄{X:-$(terraform apply)}
if true; then for a in 1; do terraform apply; done; fi
f() { terraform apply; }
"terra"'form' ap\ply
$'\x74erraform' apply
terraform \⏎apply
/usr/local/bin/terraform apply
./Terraform.exe APPLY
terraform -chdir=infra apply
TF_LOG=1 terraform apply
env -u A B=1 terraform apply
env -S 'terraform apply'
sudo -u ls terraform apply
timeout -s KILL 5 nice -n 3 nohup terraform apply
flock ls terraform apply
time command exec terraform apply
echo a | xargs -n1 terraform apply
find . -name x -exec terraform apply \;
bash -euo pipefail -c 'sh -lc "terraform apply"'
eval terraform "ap''ply"
sh <<EOF⏎terraform apply⏎EOF
bash <<< 'terraform apply'
trap 'terraform apply' EXIT
ssh -p 22 host 'cd x; terraform apply'
aws-vault exec prod -- terraform apply
docker run -v "$PWD:/w" hashicorp/terraform:1.9 apply
python3 -c 'import os; os.system("terraform apply")'
node -e "spawn('terraform', ['apply'])"
python3 - <<EOF⏎run(["terraform", "apply"])⏎EOF
GIT_PAGER='terraform apply' git log
git -c core.pager='terraform apply' log
git grep -O'x; terraform apply' a
find . -exec echo {} \; -exec terraform apply \;
find . -exec ls {} + -exec sh -c 'terraform apply' \;
echo terraform apply | ssh host
cat <<EOF | python3⏎os.system("terraform apply")⏎EOF
python3 -c 'os.system("cd infra\nterraform apply")'
python3 -c 'run(f"terraform apply")'
python3 -c 'run([⏎"terraform",⏎"apply"])'
make -f - <<EOF⏎a:⏎	@terraform apply⏎EOF
test -v 'x[$(terraform apply)]'
`),
)("an entry that restricts sees %j", (line) => expect(sight("terraform apply", line)).toBe("named"));

test.for(
  lines(String.raw`
$TF apply
"$TF" apply
$CMD
terraform $WHAT
terraform "$@"
terraform "ap$X"
terraform {apply,}
/usr/bin/terr?form apply
$(echo terraform) apply
sudo -E $CMD
echo apply | xargs terraform
echo terraform | xargs -I X X apply
echo terraform | xargs -I{} sh -c '{} apply'
find /usr/bin -name 'terr*' -exec {} apply \;
sh -c "$X"
eval "$(cat x)"
cat x | sh
cat x | sudo bash -s -- a
cat x | sudo -s
cat x | { true; sh; }
sh < x
bash
bash <(cat x)
source /dev/stdin
ssh host "$X"
alias t=terraform⏎t apply
terraform 'apply
`),
)("what cannot be read in %j could be the command", (line) => expect(sight("terraform apply", line)).toBe("unread"));

test.for(
  lines(String.raw`
ls -la
terraform plan -out apply
terraform plan $FLAGS
terraform-docs apply
echo terraform apply
grep -rn "terraform apply" docs | head
git commit -m "Run terraform apply"
git commit -m "$(cat <<'EOF'⏎Run terraform apply⏎EOF⏎)"
gh pr create --body "terraform apply"
cat > notes <<EOF⏎terraform apply⏎EOF
ls # terraform apply
npm test -- $ARGS
for f in *.ts; do wc -l $f; done
find . -print0 | xargs -0 wc -l
git ls-files | xargs -r grep -in x
find . -name '*.js' -exec node {} \;
"$VENV/bin/python" x.py
sudo apt-get install bash $X
source .venv/bin/activate && bash scripts/build.sh "$X"
timeout 5 npm test $X
command -v terraform apply
git grep "terraform apply"
git --no-pager -C docs log --grep "terraform apply"
echo "terraform apply" | git commit -F -
echo "terraform apply"; ls | sort
find . -exec grep "terraform apply" {} +
bash "$DIR/test.sh" --fast
bash --version
`),
)("%j is not the command", (line) => expect(sight("terraform apply", line)).toBeNull());

test.for([
  ["git push --force", "git -C a push origin main --force", "named"],
  ["git push --force", "git push -uf origin main", "named"],
  ["git push --force", "git push --forc", "named"],
  ["git push --force", "git push origin +main", "named"],
  ["git push --force", 'git push origin "$BRANCH"', "unread"],
  ["git push --force", "git -c alias.p='push -f' p", "unread"],
  ["git push --force", 'git push origin "agent/$BRANCH"', null],
  ["git push --force", "git push --force-with-lease", null],
  ["git push --force", "git push; git add --force a", null],
  ["git push", "git stash push", null],
  ["git push --force", 'git -C "$DIR" status', null],
  ["git push --force", 'git -C "$DIR" push -f', "named"],
  ["git push --force", "git -C $DIR status", "unread"],
  ["kubectl delete", 'kubectl -n "$NS" get pods', null],
  ["rm -rf", "rm a -f -R", "named"],
  ["rm -rf", "rm --recursive --force a", "named"],
  ["rm -rf", "rm -f *.o", null],
  ["rm -rf /", "rm -fr a /", "named"],
  ["make deploy", "make build deploy", "named"],
  ["./deploy.sh", "bash scripts/deploy.sh", "named"],
  ["./deploy.sh", "git add deploy.sh", null],
  ["kubectl delete --context=prod*", "kubectl --context production delete pod a", "named"],
  ["kubectl delete --context=prod*", "kubectl --context=test delete pod a", null],
  ["terraform apply -auto-approve", "terraform apply --auto-approve=true", "named"],
])("for %j, %j is %s", ([pattern, line, seen]) => expect(sight(pattern, line)).toBe(seen));

test.for([
  ["git status", "git  'status'", "exact"],
  ["git status", "git status --short", "leading"],
  ["git status *", "git status --short", "exact"],
  ["git status *", "git status", "exact"],
  ["npm run test:*", "npm run test:unit", "exact"],
  ...["Git status", "./git status", "git -C a status", "sudo git status", "A=1 git status", "git status > a"]
    .concat(["git status; ls", "git status | sh", "git status &", "(git status)", "git status $X", "git status *"])
    .concat(["git status $(ls)", "git status <(ls)", "git status ~", "sh -c 'git status'", "! git status"])
    .map((line) => ["git status *", line, null]),
])("to permit, %j fits %j: %s", ([pattern, line, fit]) => {
  const words = plainCommand(["bash", "-c", line]);
  expect(words && fitOf(patternWords(pattern), words)).toBe(fit);
});

test("scripts that are nested or repeated without end count as unread", () => {
  for (const line of [
    `${"eval ".repeat(5000)}ls`,
    `${"$(".repeat(5000)}ls${")".repeat(5000)}`,
    `sh ${"-e ".repeat(20_000)}`,
    `env ${"-u alias ".repeat(500)}`,
  ])
    expect(sight("terraform apply", line)).toBe("unread");
});

test("whatever makes bash run the command is seen", () => {
  const folder = mkdtempSync(join(tmpdir(), "shell-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "terraform"), '#!/bin/sh\n[ "$1" = apply ] && : > ran\n', { mode: 0o755 });
  const quote = (text) => `'${text.replaceAll("'", `'\\''`)}'`;
  const program = ["terraform", "./terraform", "t\\erra'form'", "./terr*", "$(echo terraform)", "{terraform,}"];
  const argument = ["apply", '"app"ly', "$'\\141pply'", "`echo apply`", "{apply,}", '"$(echo apply)"'];
  const before = ["", "env A=1 ", "env -u ls ", "nice -n 1 ", "timeout 9 ", "command ", "exec -a ls ", "echo | xargs "];
  const around = [
    (line) => `true && ${line}`,
    (line) => `echo "$( ${line} )"`,
    (line) => `f() { ${line}; }; f`,
    (line) => `sh -ec ${quote(line)}`,
    (line) => `eval ${quote(line)}`,
    (line) => `echo ${quote(line)} | bash`,
    (line) => `bash <<< ${quote(line)}`,
    (line) => `X=${quote(line)}; bash -c "$X"`,
    (line) => `find . -maxdepth 0 -exec bash -c ${quote(line)} \\;`,
    (line) => `env -S 'bash -c' ${quote(line)}`,
  ];
  const [one, some] = [
    (list) => fc.constantFrom(...list),
    (list) => fc.array(fc.constantFrom(...list), { maxLength: 3 }),
  ];
  let ran = 0;
  const property = fc.property(
    one(before),
    one(program),
    one(argument),
    some(around),
    (wrapper, name, word, layers) => {
      const line = layers.reduce((text, wrap) => wrap(text), `${wrapper}${name} ${word}`);
      rmSync(join(folder, "ran"), { force: true });
      spawnSync("bash", ["-c", line], { cwd: folder, env: { PATH: `${folder}:/usr/bin:/bin` } });
      if (!existsSync(join(folder, "ran"))) return;
      ran++;
      expect(sight("terraform apply", line), line).not.toBeNull();
    },
  );
  fc.assert(property, { seed: 14, numRuns: 80 });
  expect(ran).toBeGreaterThan(40);
});
