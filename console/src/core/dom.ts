// Pages describe what they show, and `render` changes only what differs, so that focus, selection
// and scrolling outlive each poll. Strings only ever become text nodes and attribute values.

export type Child = Tag | Element | string | number | null | undefined | false | readonly Child[];

type Handlers = { [Name in keyof HTMLElementEventMap]?: (e: HTMLElementEventMap[Name]) => void };
type Style = Record<string, string>;

export interface Props {
  /** Identifies an item of a list whose order can change. */
  key?: string | number;
  class?: string | false;
  on?: Handlers;
  /** Set through the CSSOM, since the content security policy forbids the attribute. */
  style?: Style;
  [attribute: string]: string | number | boolean | null | undefined | Handlers | Style;
}

export interface Tag {
  readonly tagName: string;
  readonly props: Props;
  readonly children: readonly Child[];
}

/** `selector` is a tag name and any classes, as in `div.card.wide`. */
export function h(selector: string, first?: Props | Child, ...rest: Child[]): Tag {
  const [tagName = "div", ...classes] = selector.split(".");
  const props = isProps(first) ? { ...first } : {};
  if (props.class) classes.push(props.class);
  props.class = classes.length > 0 && classes.join(" ");
  return { tagName, props, children: isProps(first) ? rest : [first, ...rest] };
}

function isProps(value: Props | Child): value is Props {
  const isObject = typeof value === "object" && value !== null;
  return isObject && !Array.isArray(value) && !("tagName" in value);
}

type Leaf = Tag | Element | string;

const SVG = "http://www.w3.org/2000/svg";
const nodesOf = new WeakMap<Element, Map<string | Element, ChildNode>>();
const propsOf = new WeakMap<Element, Props>();

export function render(parent: Element, content: Child): void {
  const before = nodesOf.get(parent);
  const after = new Map<string | Element, ChildNode>();
  for (const [path, leaf] of leaves(content, "")) {
    const slot = slotOf(path, leaf);
    after.set(slot, update(before?.get(slot), leaf, parent));
  }
  for (const [slot, node] of before ?? []) if (!after.has(slot)) node.remove();
  let cursor = parent.firstChild;
  for (const node of after.values()) {
    if (node === cursor) cursor = cursor.nextSibling;
    else parent.insertBefore(node, cursor);
  }
  nodesOf.set(parent, after);
}

// An absent child keeps its place in the path, so a notice that appears does not displace the rest.
function* leaves(child: Child, path: string): Generator<[string, Leaf]> {
  if (child === null || child === undefined || child === false) return;
  if (typeof child !== "object") yield [path, String(child)];
  else if ("tagName" in child) yield [path, child];
  else {
    for (const [index, item] of child.entries()) {
      const key = typeof item === "object" && item && "props" in item ? item.props.key : undefined;
      yield* leaves(item, key === undefined ? `${path}/${index}` : `${path}#${key}`);
    }
  }
}

function slotOf(path: string, leaf: Leaf): string | Element {
  if (leaf instanceof Element) return leaf;
  return `${typeof leaf === "string" ? "" : leaf.tagName} ${path}`;
}

function update(old: ChildNode | undefined, leaf: Leaf, parent: Element): ChildNode {
  if (leaf instanceof Element) return leaf;
  if (typeof leaf === "string") {
    if (old && old.nodeValue !== leaf) old.nodeValue = leaf;
    return old ?? document.createTextNode(leaf);
  }
  const element = old instanceof Element ? old : create(leaf.tagName, parent);
  setProps(element, leaf.props);
  render(element, leaf.children);
  return element;
}

function create(tagName: string, parent: Element): Element {
  const isSvg = tagName === "svg" || parent instanceof SVGElement;
  return isSvg ? document.createElementNS(SVG, tagName) : document.createElement(tagName);
}

function setProps(element: Element, props: Props): void {
  const old = propsOf.get(element) ?? {};
  propsOf.set(element, props);
  for (const name of Object.keys({ ...old, ...props })) {
    const value = props[name];
    if (name === "key" || value === old[name]) continue;
    if (name === "on") {
      for (const type of Object.keys(props.on ?? {})) element.addEventListener(type, dispatch);
    } else if (name === "style") {
      const { style } = element as HTMLElement;
      for (const property of Object.keys({ ...old.style, ...props.style })) {
        style.setProperty(property, props.style?.[property] ?? "");
      }
    } else if (name === "value" && element instanceof HTMLInputElement) {
      element.value = String(value ?? "");
    } else if (
      value === null ||
      value === undefined ||
      (!name.startsWith("aria-") && value === false)
    ) {
      element.removeAttribute(name);
    } else {
      element.setAttribute(name, String(value));
    }
  }
}

function dispatch(this: Element, event: Event): void {
  const handlers = propsOf.get(this)?.on as Record<string, (event: Event) => void> | undefined;
  handlers?.[event.type]?.(event);
}
