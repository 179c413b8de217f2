import { button } from "../dom";

/** Follows the system until it is pressed. */
export function themeSwitch(onChange: () => void): HTMLElement {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  const control = button({ id: "theme" }, () => {
    const theme = root.dataset.theme === "dark" ? "light" : "dark";
    stored((storage) => (theme === systemTheme() ? storage.removeItem("theme") : storage.setItem("theme", theme)));
    apply(theme);
    onChange();
  });
  const systemTheme = () => (system.matches ? "dark" : "light");
  const chosenTheme = () => stored((storage) => storage.getItem("theme")) ?? systemTheme();

  function apply(theme: string): void {
    root.dataset.theme = theme;
    control.textContent = theme === "dark" ? "Light" : "Dark";
    control.title = `Switch to the ${control.textContent.toLowerCase()} theme`;
  }

  system.addEventListener("change", () => {
    apply(chosenTheme());
    onChange();
  });
  apply(chosenTheme());
  return control;
}

/** A browser may deny storage, as for a page in a mail. */
function stored<T>(use: (storage: Storage) => T): T | null {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}
