/** Only `id` identifies a repository: it can be renamed or transferred, and its old name reused. */
export interface Repository {
  id: number;
  installation: number;
  owner: string;
  name: string;
}
