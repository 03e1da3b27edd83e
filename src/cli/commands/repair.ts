import { UserError } from "../../core/errors.ts";
import { printable } from "../../core/printable.ts";
import { count } from "../../markdown/markdown.ts";
import { openStoreToEdit } from "../../store/database/open-for-commands.ts";
import { findDamage, repair } from "../../store/database/repair.ts";
import { configuredDatabase, withDatabase } from "../database.ts";

export async function repairDatabase({ dryRun }: { dryRun?: boolean }): Promise<void> {
  const url = configuredDatabase();
  const damage = await withDatabase(url, findDamage);
  if (!dryRun) {
    const { db, close } = await openStoreToEdit(url);
    await db
      .transaction()
      .execute((transaction) => repair(transaction, damage, Date.now()))
      .finally(close);
  }
  for (const { message, mend } of damage) console.log(printable(mend && !dryRun ? `${message} Mended.` : message));
  const left = damage.filter(({ mend }) => !mend).length;
  if (left > 0)
    throw new UserError(
      `${count(left, "row")} cannot be mended. "Damaged rows" in docs/operation.md gives the way out for each table.`,
    );
  if (damage.length === 0) console.log("No row is damaged.");
  else if (dryRun) throw new UserError("Run `countersign repair` to mend them.");
}
