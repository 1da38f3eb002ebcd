export const $ = (id) => document.getElementById(id);

// Children are nodes or text, never markup, so what a user typed stays text.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export function button(label, onclick) {
  return Object.assign(html("button", { type: "button" }, label), { onclick });
}

export function showError(node, error) {
  node.hidden = !error;
  node.textContent = error?.message ?? "";
}

export function showList(node, texts) {
  node.replaceChildren(...texts.map((text) => html("li", {}, text)));
}

// Rounds down, so that nothing looks surer than it is.
export const percent = (share) => `${(Math.floor(share * 1000) / 10).toFixed(1)}%`;

let token = "";

export function setToken(value) {
  token = value;
}

export async function api(method, path, body) {
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const request = { method, headers, body: JSON.stringify(body), keepalive: method === "DELETE" };
  const response = await fetch(`v1/${path}`, request).catch(() => {
    throw new Error("Cannot reach the server.");
  });
  const reply = await response.json();
  if (!response.ok) throw Object.assign(new Error(reply.error), { code: reply.code });
  return reply;
}

let queue = Promise.resolve();
let pending = 0;

// Runs the user's actions one at a time and in order, and shows a failure in the given node.
export function act(errorNode, action) {
  document.body.ariaBusy = ++pending > 0;
  queue = queue
    .then(action)
    .then(() => showError(errorNode, null), (error) => showError(errorNode, error))
    .finally(() => (document.body.ariaBusy = --pending > 0));
}

export function onSubmit(form, handle) {
  form.onsubmit = (event) => {
    event.preventDefault();
    handle();
  };
}
