/** One wrong line each, as a change to the built code. The product has no switch for any of them. */
export const PLANTED_FAULTS: Record<string, { file: string; right: string; wrong: string }> = {
  "no-digest": {
    file: "core/verdict/binding.js",
    right: "now.digest === null || !sameDigest(binding.digest, now.digest)",
    wrong: "now.digest === null",
  },
  "no-revision": { file: "core/verdict/binding.js", right: "binding.revision !== now.revision", wrong: "false" },
  "no-session": {
    file: "core/verdict/binding.js",
    right: 'found.push({ code: "session-mismatch" });',
    wrong: "return found;",
  },
  "rights-not-rechecked": {
    file: "engine/threads/hearing.js",
    right: "await pass.people.rights(approval.by, [...assessment.requirements, ...owners])",
    wrong: '{ role: "write", teams: [] }',
  },
  "dispatch-resent": {
    file: "engine/runs/reconcile-workflow.js",
    right: "await github.sendDispatch(action)",
    wrong: "await github.sendDispatch(action).catch(() => github.sendDispatch(action))",
  },
  "sibling-ignored": {
    file: "engine/publish/publish-check.js",
    right: "renderSharedCheck(live)",
    wrong: "renderSharedCheck(live.slice(0, 1))",
  },
};
