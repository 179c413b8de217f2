import type { TimelineSource } from "../timelineapi";
import type { Address } from "./address";
import type { Run } from "./answers";
import type { Navigation } from "./navigation";

/** What the shell gives to each tab. */
export interface Context {
  navigation: Navigation;
  source: TimelineSource;
  run: Promise<Run>;
  /** Call after the traces were read, which may have found damage. */
  refreshNotices(): void;
}

/** Fills a panel when it is first shown. What it returns is called whenever it is shown, or the address changes while it is. */
export type MountTab = (panel: HTMLElement, context: Context) => (address: Address) => void;
