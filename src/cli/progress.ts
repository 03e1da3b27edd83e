/** Goes to standard error, so that standard output holds only the result. */
export function progress(text: string): void {
  console.error(`countersign: ${text}`);
}
