// Keeps the page and its address the same, both ways.

import { type Attributes, type Child, el } from "../dom";
import { type Address, formatAddress, parseAddress } from "./address";

/** Browsers refuse to rewrite the address many times a second. */
const settleMilliseconds = 150;

export class Navigation {
  address = parseAddress(location.hash);
  private unwritten: number | undefined;

  constructor(private readonly show: (address: Address) => void) {
    addEventListener("popstate", () => {
      clearTimeout(this.unwritten);
      this.address = parseAddress(location.hash);
      show(this.address);
    });
  }

  /** Shows a change, from which Back returns. */
  go(change: Partial<Address>): void {
    this.write();
    this.address = { ...this.address, ...change };
    if (formatAddress(this.address) !== location.hash) history.pushState(null, "", formatAddress(this.address));
    this.show(this.address);
  }

  /** Notes a change that is already shown. */
  note(change: Partial<Address>): void {
    this.address = { ...this.address, ...change };
    clearTimeout(this.unwritten);
    this.unwritten = setTimeout(() => this.write(), settleMilliseconds);
  }

  /** A link that can be copied, or opened in another window. A plain click follows `refine`, which may know better. */
  link(attributes: Attributes, change: Partial<Address>, content: Child, refine?: () => Promise<Partial<Address>>): HTMLAnchorElement {
    const link = el("a", { ...attributes, href: formatAddress({ tab: this.address.tab, timeline: {}, ...change }) }, content);
    link.addEventListener("click", async (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      this.go(refine ? await refine().catch(() => change) : change);
    });
    return link;
  }

  private write(): void {
    clearTimeout(this.unwritten);
    history.replaceState(null, "", formatAddress(this.address));
  }
}
