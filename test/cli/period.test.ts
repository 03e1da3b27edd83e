import { expect, test } from "vitest";
import { parsePeriod } from "../../src/cli/period.ts";

const NOW = Date.parse("2027-03-10T12:00:00Z");

test.for([
  ["2027-01-31", "2027-01-31T00:00Z", "2027-02-01T00:00Z"],
  ["2027-01-31T09:00", "2027-01-31T09:00Z"],
  [" 2027-01-31 09:00:30z ", "2027-01-31T09:00:30Z"],
  ["2027-01-31T09:00+02:00", "2027-01-31T07:00Z"],
  ["2027-01-31T09:00:00.250-01:00", "2027-01-31T10:00:00.250Z"],
  ["12h", "2027-03-10T00:00Z"],
  ["7d", "2027-03-03T12:00Z"],
  ["1W", "2027-03-03T12:00Z"],
])("%j starts a period at %s", ([text, since, until = since]) => {
  expect(parsePeriod({ since: text }, NOW)).toEqual({ since: Date.parse(since), until: Infinity });
  expect(parsePeriod({ until: text }, NOW)).toEqual({ since: -Infinity, until: Date.parse(until) });
});

test("one day at both ends is that whole day", () => {
  const { since, until } = parsePeriod({ since: "2027-01-31", until: "2027-01-31" }, NOW);

  expect(until - since).toBe(86_400_000);
});

test.for(["", "7", "2027", "6m", "-7d", "99999d", "2027-02-30", "31/01/2027", "2027-01-31T25:00", "yesterday"])(
  "%j is refused, with what would do",
  (text) => {
    expect(() => parsePeriod({ until: text }, NOW)).toThrow(`--until cannot be "${text}". Give a day`);
  },
);

test.for([
  ["2027-02-01", "2027-01-31"],
  ["1d", "7d"],
  ["7d", "1w"],
])("a period from %s to %s is refused", ([since, until]) => {
  expect(() => parsePeriod({ since, until }, NOW)).toThrow("--since has to be earlier than --until");
});
