import type { Logger } from "pino";
import { advanceMark, loadMark, setMark } from "../store/marks.ts";
import { rewind } from "../store/queue/rewind.ts";
import type { Db } from "../store/tables.ts";

/** A smaller step back only delays work by as much. */
const TOLERANCE = 30_000;
const INTERVAL = 60_000;

export interface ClockWatch {
  now(): number;
  /** Takes note of a time that may have been stored just now, though it was read earlier. */
  used(time: number): void;
  /** Resolves once every step back so far has been dealt with. */
  idle(): Promise<void>;
  stop(): Promise<void>;
}

/**
 * Notices when the clock has gone back: this server's at once, and through the mark `clock` that of one that ran earlier
 * or runs beside it. The queue is then rewound.
 */
export function watchClock(db: Db, read: () => number, log: Logger): ClockWatch {
  let last = read();
  /** The latest time that this server has seen since it last wrote the mark. */
  let latest = last;
  let checking = Promise.resolve();
  const check = async (): Promise<void> => {
    const seen = latest;
    const stored = await loadMark(db, "clock");
    const now = read();
    const seconds = Math.round((Math.max(seen, stored) - now) / 1000);
    if (seconds * 1000 < TOLERANCE) return advanceMark(db, "clock", now);
    await rewind(db, now);
    await setMark(db, "clock", now);
    if (latest === seen) latest = now;
    log.warn({ seconds }, "The clock went back, or another replica's is ahead. Every job that waited is due");
  };
  const look = (): void => {
    checking = checking.then(check).catch((err: unknown) => log.warn({ err }, "Cannot check the clock"));
  };
  const used = (time: number): void => {
    if (time - last < TOLERANCE) return;
    latest = Math.max(latest, time);
    look();
  };
  const now = (): number => {
    const before = last;
    last = read();
    latest = Math.max(latest, last);
    if (Math.abs(last - before) >= TOLERANCE) look();
    return last;
  };
  const timer = setInterval(look, INTERVAL);
  look();
  return {
    now,
    used,
    idle() {
      now();
      return checking;
    },
    stop() {
      clearInterval(timer);
      return checking;
    },
  };
}
