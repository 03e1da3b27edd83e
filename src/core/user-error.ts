/** A failure that the user can mend. The CLI prints its message alone, so it names the cause and the fix. */
export class UserError extends Error {
  override name = "UserError";
  exitCode = 1;
}
