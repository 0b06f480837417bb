import { type Child, h } from "./core/dom";
import { isDark, switchTheme } from "./core/theme";
import type { Shared } from "./core/visit";
import { type Route, routes } from "./routes";
import { badge, healthBadge } from "./widgets/badges";
import { icon } from "./widgets/icons";
import { notice } from "./widgets/layout";

/** What surrounds every page. */
export function frame({ cluster, redraw }: Shared, current: Route, page: Child): Child {
  const tabs = routes.filter((r) => !r.under && (r.path !== "/lab" || cluster.value?.lab));
  const tab = ({ path, title }: Route) => {
    const isCurrent = path === (current.under ?? current.path);
    return h("a", { href: `#${path}`, "aria-current": isCurrent && "page" }, title);
  };
  const skip = () => document.querySelector("main")?.focus();
  const changeTheme = () => {
    switchTheme();
    redraw();
  };
  const health = cluster.error
    ? badge("bad", "Unreachable")
    : cluster.value && healthBadge(cluster.value.health);
  return [
    h("button.skip", { on: { click: skip } }, "Skip to content"),
    h(
      "header.top",
      h("a.brand", { href: "#/" }, h("img", { src: "/icon.svg", alt: "" }), "Paceline"),
      h("nav.tabs", { "aria-label": "Sections" }, tabs.map(tab)),
      h("div.top-health", { role: "status", title: cluster.value?.summary }, health),
      h(
        "button.quiet",
        { "aria-label": "Dark theme", "aria-pressed": isDark(), on: { click: changeTheme } },
        icon("contrast"),
      ),
    ),
    h(
      "main",
      { tabindex: -1 },
      cluster.value?.stale && notice("warn", "No broker answers. This is the last state known."),
      h("div.page", { key: current.path }, page),
    ),
  ];
}
