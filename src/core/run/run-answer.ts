import type { DispatchAction } from "../action/action.ts";
import type { Digest } from "../ids.ts";

/** Where one attempt of a run stands with the gate. */
export interface RunAnswer {
  status: "granted" | "waiting" | "refused";
  message: string;
  digest?: Digest;
  url?: string;
  lines?: string[];
  /** While it is waiting: when the step that asked gives up. An approval after that is not claimed for it. */
  until?: number;
  /** For a run that the App dispatched, so that a re-run of it can be described. */
  action?: DispatchAction;
}
