export const $ = (id) => document.getElementById(id);

// Strings among the children become text, and are never read as HTML.
export function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

export function makeSvg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export function isInSight(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

export const row = (left, right, className = "") =>
  make("div", `row ${className}`, make("span", "", left), make("span", "", right));

export const labelled = (label, value) => make("span", "", make("span", "faint", `${label} `), value);

export function table(headings, rows) {
  const line = (tag, cells) => make("tr", "", ...cells.map((cell) => make(tag, "", cell)));
  return make("div", "table", make("table", "", line("th", headings), ...rows.map((cells) => line("td", cells))));
}

// Makes an element's children like these, but keeps those that are there: a button that was
// replaced between press and release would lose its click, and selected text its selection.
export function update(element, ...children) {
  children.forEach((child, index) => {
    const fresh = typeof child === "string" ? new Text(child) : child, old = element.childNodes[index];
    if (!old) element.append(fresh);
    else if (old.isEqualNode(fresh)) return;
    else if (old instanceof Text || old.nodeName !== fresh.nodeName) old.replaceWith(fresh);
    else {
      for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
      for (const { name, value } of fresh.attributes) {
        if (name === "style") old.style.cssText = value; // the attribute is barred by the page's policy
        else old.setAttribute(name, value);
      }
      update(old, ...fresh.childNodes);
    }
  });
  while (element.childNodes.length > children.length) element.lastChild.remove();
}
