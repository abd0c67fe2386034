// Building and updating elements. Text only ever becomes text nodes and attribute values, never markup.

const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** The text with control characters spelt out, so that it cannot hide or reverse what stands beside it. */
export function printable(text) {
  return String(text).replace(CONTROLS, (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

function nodes(children) {
  return children
    .flat(Infinity)
    .filter((child) => child || child === 0)
    .map((child) => (child instanceof Node ? child : document.createTextNode(printable(child))));
}

function build(create, selector, children) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag || "div");
  if (classes.length) element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  element.append(...nodes(children));
  return element;
}

/** `html("a.card", {href}, ...children)`; the attributes may be left out. */
export function html(selector, ...children) {
  return build((tag) => document.createElement(tag), selector, children);
}

export function svg(selector, ...children) {
  return build((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), selector, children);
}

/** Give `parent` these children by changing those it has, which keeps focus, scrolling and clicks under way. */
export function fill(parent, ...children) {
  const wanted = nodes(children);
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
  wanted.forEach((node, index) => {
    const present = parent.childNodes[index];
    if (!present) parent.append(node);
    else if (present.nodeName !== node.nodeName) present.replaceWith(node);
    else if (node instanceof Element) become(present, node);
    else if (present.data !== node.data) present.data = node.data;
  });
}

function become(present, wanted) {
  for (const name of present.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) present.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (present.getAttribute(name) !== value) present.setAttribute(name, value);
  }
  present.onclick = wanted.onclick;
  fill(present, [...wanted.childNodes]);
}
