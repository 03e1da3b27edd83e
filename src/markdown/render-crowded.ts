export function renderCrowded(limit: number): string {
  return `This issue has more than ${limit.toLocaleString("en-US")} comments, which is more than the App reads. It obeys no command here, and runs nothing that was proposed here. Go on in a new issue. If this one is an objective, closing it ends that.`;
}
