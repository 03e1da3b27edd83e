import { expect, it } from "vitest";
import { readRulesets } from "../../src/github/protection.ts";
import { surveyAsPerson } from "../../src/install/organization.ts";
import { tokenClient } from "../../src/install/read-repository.ts";
import { SurveyConnection } from "../../src/install/survey-connection.ts";
import { listen } from "../server/listen.ts";

it("reads an organization's ruleset once, and lets its failure spoil only the repository that asked", async () => {
  const reads: string[] = [];
  const url = await listen(({ url = "" }, response) => {
    const isList = !url.endsWith("/rulesets/7");
    if (!isList) reads.push(url);
    response.writeHead(url === "/repos/acme/a/rulesets/7" ? 502 : 200, { "content-type": "application/json" });
    response.end(JSON.stringify(isList ? [{ id: 7 }] : { name: "All", enforcement: "active" }));
  });
  const survey = surveyAsPerson(tokenClient(url, "token"), { pacing: false, onWait: () => {} });
  const read = (id: number, name: string) =>
    readRulesets(new SurveyConnection(survey, { id, name, owner: "acme", installation: 0 }));

  await expect(read(1, "a")).rejects.toThrow("502");
  expect([await read(2, "b"), await read(3, "c")]).toMatchObject([[{ name: "All" }], [{ name: "All" }]]);
  expect(reads).toEqual(["/repos/acme/a/rulesets/7", "/repos/acme/b/rulesets/7"]);
});
