// A picture is {node, draw(view, before)}. It keeps its nodes, so that a change of state is seen to move.
import { html, percent, svg } from "./common.js";

const directions = ["north", "east", "south", "west"];

// Chooses by the schema, so that a user's own model of these worlds gets their pictures too.
export function pictureFor({ architecture, schema: { entities } }) {
  const fits = (names, allowed) => entities.every(({ fields }) =>
    fields.map((field) => field.name).join() === names && fields.every((field) => field.values.every(allowed)));
  if (architecture === "text-only") return note("A text-only model gives an answer, but no state.");
  if (entities.length === 1 && fits("facing", (value) => directions.includes(value))) return compass(entities[0].name);
  if (fits("column,level", (value) => Number.isInteger(value) && value >= 1 && value <= 8)) return stacks(entities);
  return table(entities);
}

const note = (text) => ({ node: html("p", { class: "hint" }, text), draw() {} });

function compass(entity) {
  const ticks = Array.from({ length: 24 }, (_, i) =>
    svg("line", { class: "tick", y1: -100, y2: i % 6 ? -94 : -86, transform: `rotate(${15 * i})` }));
  const letters = directions.map((direction, i) =>
    svg("text", { class: "letter", x: [0, 118, 0, -118][i], y: [-118, 0, 118, 0][i] }, direction[0].toUpperCase()));
  const needle = svg("g", { class: "needle" },
    svg("path", { class: "tip", d: "M0-80 15 0H-15z" }), svg("path", { class: "tail", d: "M0 56 15 0H-15z" }));
  const node = svg("svg", { viewBox: "-135 -135 270 270", role: "img" },
    svg("circle", { class: "dial", r: 100 }), ...ticks, ...letters, needle, svg("circle", { class: "dial", r: 6 }));
  let angle = 0;
  return {
    node,
    draw(view) {
      const facing = view?.state?.[entity].facing;
      node.ariaLabel = facing ? `${entity} faces ${facing}` : "no state yet";
      needle.classList.toggle("absent", !facing);
      letters.forEach((letter, i) => letter.classList.toggle("on", directions[i] === facing));
      if (!facing) return;
      const turn = (((90 * directions.indexOf(facing) - angle) % 360) + 360) % 360;
      angle += turn > 180 ? turn - 360 : turn;
      needle.style.transform = `rotate(${angle}deg)`;
    },
  };
}

const blockColours = { red: "#d1433a", green: "#238551", blue: "#2f6fd0", yellow: "#f2c230", purple: "#8652c4" };

function stacks(entities) {
  const [columns, levels] = [0, 1].map((i) => Math.max(...entities.flatMap(({ fields }) => fields[i].values)));
  const [width, height] = [88, 54];
  const floor = levels * height;
  const lanes = Array.from({ length: columns }, (_, i) => svg("g", { transform: `translate(${i * width})` },
    svg("rect", { class: "lane", x: 5, y: -4, width: width - 10, height: floor + 4, rx: 10 }),
    svg("text", { class: "caption", x: width / 2, y: floor + 20 }, `${i + 1}`)));
  const blocks = entities.map(({ name }) => svg("g", { class: "block" },
    svg("rect", { x: 10, width: width - 20, height: height - 4, rx: 8, fill: blockColours[name] ?? "#667085" }),
    svg("text", { x: width / 2, y: height / 2 - 2, fill: name === "yellow" ? "#3b2f05" : "#fff" }, name)));
  const node = svg("svg", { viewBox: `0 -6 ${columns * width} ${floor + 38}`, role: "img" },
    ...lanes, svg("line", { class: "ground", x2: columns * width, y1: floor, y2: floor }), ...blocks);
  return {
    node,
    draw(view) {
      const places = entities.map(({ name }) => ({ name, ...view?.state?.[name] }));
      node.ariaLabel = view?.state ? places.map((p) => `${p.name} in column ${p.column} at level ${p.level}`).join(", ") : "no state yet";
      places.forEach(({ column, level }, i) => {
        blocks[i].classList.toggle("absent", !column);
        if (column) blocks[i].style.transform = `translate(${(column - 1) * width}px, ${floor - level * height}px)`;
      });
    },
  };
}

function table(entities) {
  const fields = [...new Set(entities.flatMap((entity) => entity.fields.map((field) => field.name)))];
  const body = html("tbody");
  const head = html("tr", {}, html("td"), ...fields.map((field) => html("th", { scope: "col" }, field)));
  const cell = (view, before, entity, field) => {
    const value = view?.state?.[entity][field];
    if (value === undefined) return html("td");
    const confidence = view.field_confidence?.[entity][field] ?? view.confidence;
    const changed = before?.state && before.state[entity][field] !== value;
    const classes = [changed ? "changed" : "", confidence < 0.5 ? "low" : ""].join(" ");
    return html("td", { class: classes, title: `confidence ${percent(confidence)}` }, `${value ?? "—"}`);
  };
  return {
    node: html("table", {}, html("thead", {}, head), body),
    draw(view, before) {
      body.replaceChildren(...entities.map(({ name }) =>
        html("tr", {}, html("th", { scope: "row" }, name), ...fields.map((field) => cell(view, before, name, field)))));
    },
  };
}
