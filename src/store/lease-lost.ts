/** The job was given to another worker while this one was silent. */
export class LeaseLost extends Error {
  constructor(key: string) {
    super(`This worker no longer holds the job ${key}`);
  }
}
