const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

/** Read an array that `pack` in html.py wrote. */
function unpack(base64, ArrayType) {
  return new ArrayType(Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0)).buffer);
}

/** Children that are strings become text nodes, so users' names are never parsed as markup. */
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
