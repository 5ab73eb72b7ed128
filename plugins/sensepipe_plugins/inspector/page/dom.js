export const $ = (id) => document.getElementById(id);

// Strings among the children become text, and are never read as HTML.
export function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

export const row = (left, right, className = "") =>
  make("div", `row ${className}`, make("span", "", left), make("span", "", right));

export const ms = (value) => (value === null ? "–" : `${value.toFixed(value < 1 ? 2 : 1)} ms`);
