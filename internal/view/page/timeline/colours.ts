// Colours by name. All are light enough for dark text, and stand out from a light and a dark page.

export const ink = "#14181f";

/** Depends on the full name alone, so a kernel has one colour in every view and every trace. */
export function colourOf(name: string): string {
  let hash = 0x811c9dc5;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 15), 0x85ebca6b);
  hash = (hash ^ (hash >>> 13)) >>> 0;
  // Reds are left to what failed.
  const hue = 45 + (hash % 310);
  const shade = (hash >>> 16) % 3;
  return `oklch(${0.69 + shade * 0.05} ${0.135 - shade * 0.01} ${hue})`;
}
