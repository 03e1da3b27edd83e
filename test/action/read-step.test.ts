import { expect, it } from "vitest";
import { readStep } from "../../action/read-step.js";

it.each([
  ["http://countersign.example.com", "must start with https://"],
  ["http://127.0.0.1.example.com", "must start with https://"],
  ["https://user:secret@countersign.example.com", "no password"],
])("refuses the address %s", (address, cause) => {
  expect(() => readStep({ "INPUT_COUNTERSIGN-URL": address })).toThrow(cause);
});
