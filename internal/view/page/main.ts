import "./theme.css";
import "./overview/overview.css";
import { startShell } from "./overview/shell";

if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", startShell);
else startShell();
