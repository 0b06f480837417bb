const STORED_AS = "paceline-theme";

const systemIsDark = () => matchMedia("(prefers-color-scheme: dark)").matches;

export function isDark(): boolean {
  const chosen = document.documentElement.dataset.theme;
  return chosen ? chosen === "dark" : systemIsDark();
}

export function restoreTheme(): void {
  withStorage((storage) => {
    document.documentElement.dataset.theme = storage.getItem(STORED_AS) ?? "";
  });
}

/** Switching back to the system's theme also goes back to following it. */
export function switchTheme(): void {
  const other = isDark() ? "light" : "dark";
  const theme = isDark() === systemIsDark() ? other : "";
  document.documentElement.dataset.theme = theme;
  withStorage((storage) => storage.setItem(STORED_AS, theme));
}

function withStorage(use: (storage: Storage) => void): void {
  try {
    use(localStorage);
  } catch {
    // The browser forbids storage, so the choice lasts only until the next load.
  }
}
