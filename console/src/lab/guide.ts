import type { Partition } from "../api/types";
import { type Child, h } from "../core/dom";
import { icon } from "../widgets/icons";
import { button } from "../widgets/inputs";
import { card, empty } from "../widgets/layout";
import {
  castOf,
  type Experiment,
  experiments,
  heal,
  isWhole,
  REPLICAS_NEEDED,
  type Step,
} from "./experiments";
import type { Lab } from "./lab";

interface Run {
  experiment: Experiment;
  /** Empty until the cluster has been healed. */
  steps: Step[];
  done: number;
  state: "ready" | "busy" | "failed";
}

/** Lists the experiments, and leads through the chosen one. */
export class Guide {
  #run: Run | null = null;
  readonly #lab: Lab;
  readonly #redraw: () => void;

  constructor(lab: Lab, redraw: () => void) {
    this.#lab = lab;
    this.#redraw = redraw;
  }

  draw(partition: Partition): Child {
    if (partition.replicas.length !== REPLICAS_NEEDED) {
      return card(
        "Experiments",
        null,
        empty(`These need the topic to have ${REPLICAS_NEEDED} replicas.`),
      );
    }
    const run = this.#run;
    if (!run) return this.#drawMenu();
    // Leadership may go back to the preferred replica at any time, and the roles must follow it.
    if (run.state === "ready" && run.done < run.steps.length && isWhole(partition)) {
      run.steps = run.experiment.steps(this.#lab, castOf(partition));
    }
    return this.#drawRun(run);
  }

  #drawMenu(): Child {
    const entry = (experiment: Experiment) =>
      h(
        "li",
        button([h("strong", experiment.title), h("span.muted", experiment.question)], () =>
          this.#begin(experiment),
        ),
      );
    return card("Experiments", null, h("ol.experiments", experiments.map(entry)));
  }

  #drawRun(run: Run): Child {
    const { experiment, steps, done, state } = run;
    const next = steps[done];
    const item = (step: Step, index: number) =>
      h(
        "li",
        { class: index < done && "done", "aria-current": index === done && "step" },
        h("span.marker", index < done ? icon("check") : index + 1),
        step.action,
      );
    const [label, action] = ((): [string, (() => void) | false] => {
      if (state === "failed") return ["Start again", () => this.#begin(experiment)];
      if (state === "busy") return [next ? "Watch the picture…" : "Healing the cluster…", false];
      return next
        ? [next.action, () => this.#take(run, next)]
        : ["Choose another", () => this.#leave()];
    })();
    const lesson =
      state === "failed"
        ? "The cluster did not do what this step expects."
        : steps[done - 1]?.lesson;
    return card(
      experiment.title,
      button("All experiments", state !== "busy" && (() => this.#leave()), { class: "link" }),
      h(
        "div.run",
        h("ol.steps", steps.map(item)),
        h("p.lesson", { role: "status" }, (state !== "busy" && lesson) || experiment.question),
        button(label, action, { class: "primary" }),
      ),
    );
  }

  #begin(experiment: Experiment): void {
    const run: Run = { experiment, steps: [], done: 0, state: "busy" };
    this.#run = run;
    void this.#work(run, async () => {
      run.steps = experiment.steps(this.#lab, castOf(await heal(this.#lab)));
    });
    this.#focus(".run .primary");
  }

  #take(run: Run, step: Step): void {
    void this.#work(run, async () => {
      await step.run();
      run.done += 1;
    });
  }

  async #work(run: Run, work: () => Promise<void>): Promise<void> {
    run.state = "busy";
    this.#redraw();
    run.state = (await this.#lab.attempt(work())) ? "ready" : "failed";
    this.#redraw();
  }

  #leave(): void {
    this.#run = null;
    this.#redraw();
    this.#focus(".experiments button");
  }

  /** The button that had the focus is about to go. */
  #focus(selector: string): void {
    queueMicrotask(() =>
      document.querySelector<HTMLElement>(selector)?.focus({ preventScroll: true }),
    );
  }
}
