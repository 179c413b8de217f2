// Links to the timeline.

import type { Attributes, Child } from "../dom";
import type { Span, TimelineState } from "../timelineapi";
import type { Place } from "./answers";
import type { Context } from "./context";

/** Leaves room on both sides, to show what came before and after. */
export function around({ from, to }: Span, margin: number): Span {
  const room = Math.max(Math.round((to - from) * margin), 1000);
  return { from: Math.max(0, from - room), to: to + room };
}

export function timelineLink(context: Context, attributes: Attributes, content: Child, state: TimelineState, place?: Place): HTMLElement {
  void place;
  return context.navigation.link(attributes, { tab: "timeline", timeline: state }, content);
}

export function eventLink(context: Context, attributes: Attributes, content: Child, place: Place): HTMLElement {
  return timelineLink(context, attributes, content, around(place, 1), place);
}
