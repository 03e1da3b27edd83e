import { type Totals, withReport } from "../../src/audit/report/audit-report.ts";
import { ALL_TIME } from "../../src/audit/report/period.ts";
import { renderPage } from "../../src/audit/report/render-page.ts";
import type { Story } from "../../src/audit/report/story.ts";
import { openStoreForReading } from "../../src/store/database/open-for-commands.ts";
import { findRepository } from "../../src/store/repositories.ts";

export async function reportOn(
  { env, repo }: { env: Record<string, string>; repo: string },
  period = ALL_TIME,
): Promise<{ totals: Totals; proposals: Story[]; page: string }> {
  const { db, close } = await openStoreForReading(env.DATABASE_URL as string);
  try {
    return await withReport(
      db,
      [await findRepository(db, repo)],
      { account: null, period, now: new Date() },
      (one) => ({
        totals: one.totals,
        proposals: one.briefs.map(one.storyOf),
        page: renderPage(one),
      }),
    );
  } finally {
    await close();
  }
}
