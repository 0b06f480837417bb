import "./styles/base.css";
import "./styles/frame.css";
import "./styles/widgets.css";
import "./styles/pages.css";
import "./styles/picture.css";
import "./styles/lab.css";

import { api } from "./api/client";
import { render } from "./core/dom";
import { Poll } from "./core/poll";
import { Samples } from "./core/samples";
import { restoreTheme } from "./core/theme";
import { Address, type Shared, Visit } from "./core/visit";
import { frame } from "./frame";
import { routeTo } from "./routes";

const SAMPLE_MS = 2000;

function start(root: HTMLElement): void {
  const samples = new Samples();
  const cluster = new Poll(api.cluster, SAMPLE_MS, new AbortController().signal, (fresh) => {
    if (fresh) samples.add(fresh, Date.now());
    redraw();
  });
  const shared: Shared = { cluster, samples, redraw };
  let isRedrawDue = false;
  let current = open(new Address(location.hash));

  function open(address: Address) {
    const route = routeTo(address.path);
    const visit = new Visit(shared, address);
    const subject = visit.text("topic") || visit.text("id");
    document.title = [subject, route.title, "Paceline"].filter(Boolean).join(" · ");
    return { route, visit, draw: route.page(visit) };
  }

  function redraw(): void {
    if (isRedrawDue) return;
    isRedrawDue = true;
    queueMicrotask(() => {
      isRedrawDue = false;
      render(root, frame(shared, current.route, current.draw()));
    });
  }

  addEventListener("hashchange", () => {
    const address = new Address(location.hash);
    if (address.hasSubjectOf(current.visit.address)) return current.visit.moveTo(address);
    current.visit.end();
    current = open(address);
    redraw();
    scrollTo(0, 0);
    root.querySelector("main")?.focus({ preventScroll: true });
  });
  redraw();
}

restoreTheme();
start(document.getElementById("app") ?? document.body);
