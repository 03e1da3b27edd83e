/** Thrown as soon as a stated limit is passed, from however deep in a read. */
export class TooLarge extends Error {
  readonly limit: number;
  readonly of: string;

  constructor(limit: number, of: string) {
    super(`more than ${limit} ${of}`);
    this.limit = limit;
    this.of = of;
  }
}
