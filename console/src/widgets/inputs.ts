import { type Child, h, type Props } from "../core/dom";
import type { Visit } from "../core/visit";

export function searchBox(visit: Visit, label: string): Child {
  const input = ({ target }: Event) =>
    visit.amend({ search: (target as HTMLInputElement).value, offset: null });
  return h("input.search", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    value: visit.text("search"),
    on: { input },
  });
}

/** Fields that become parameters of the page's address. */
export function addressForm(visit: Visit, submitText: string, fields: [string, Props][]): Child {
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    const entered = [...new FormData(event.target as HTMLFormElement)];
    const changes = Object.fromEntries(entered.map(([name, text]) => [name, String(text).trim()]));
    location.hash = visit.link({ ...changes, offset: null });
  };
  return h(
    "form.fields",
    { on: { submit } },
    fields.map(([label, props]) =>
      h("label", label, h("input", { value: visit.text(String(props.name)), ...props })),
    ),
    h("button", submitText),
  );
}

/** Without an action it is disabled, but keeps the focus, which the attribute would take away. */
export function button(content: Child, action: (() => void) | false, props: Props = {}): Child {
  const on = action ? { click: () => action() } : {};
  return h("button", { type: "button", "aria-disabled": !action, on, ...props }, content);
}

export function choice<T extends string | number>(
  label: string,
  options: readonly T[],
  chosen: T,
  choose: (option: T) => void,
): Child {
  const option = (value: T) =>
    button(value, () => choose(value), { "aria-pressed": value === chosen });
  return h(
    "div.choice",
    { role: "group", "aria-label": label },
    h("span.label", label),
    h("span.options", options.map(option)),
  );
}

export function toggle(label: string, isOn: boolean, set: (isOn: boolean) => void): Child {
  const props = { class: "toggle", role: "switch", "aria-checked": isOn };
  return button([h("span.knob"), label], () => set(!isOn), props);
}
