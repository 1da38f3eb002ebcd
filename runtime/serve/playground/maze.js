import { $, act, api, button, html, onSubmit, showList, svg } from "./common.js";

const examples = {
  "ant-maze": [
    "Go east to the end, then north past the wall, then west to the goal.",
    "Go east to the end, turn left and stop half way.",
  ],
  "ant-fall": [
    "Go east to the end, push the block north into the pit, cross it, then go west to the goal.",
    "Go north until you reach the pit, then come back.",
  ],
};

let ownPartition;

export function showMaze({ worlds, partitions, translators }) {
  if ($("world").length > 0) return;
  const offer = (id, names, chosen) => {
    $(id).replaceChildren(...names.map((name) => new Option(name, name, name === chosen, name === chosen)));
    $(id).onchange = update;
  };
  offer("world", worlds);
  offer("partition", partitions, "demo-3");
  offer("translator", translators, "grounded");
  $("world").onchange = () => use(examples[$("world").value]?.[0] ?? "");
  onSubmit($("instruct"), update);
  $("instruction").onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    update();
  };
  $("upload").onchange = () => act($("maze-error"), async () => {
    const [file] = $("upload").files;
    if (!file) return;
    ownPartition = await file.text();
    offer("partition", [...partitions, "your file"], "your file");
    await translate();
  });
  $("world").onchange();
}

function use(instruction) {
  $("instruction").value = instruction;
  update();
}

function update() {
  act($("maze-error"), translate);
}

async function translate() {
  const [world, partition, translator, prompt] = ["world", "partition", "translator", "instruction"].map((id) => $(id).value);
  const place = { world, partition: partition === "your file" ? ownPartition : partition };
  $("instructions").replaceChildren(...(examples[world] ?? []).map((text) => button(text, () => use(text))));
  let map, route;
  try {
    map = await api("POST", "map", place);
    route = await api("POST", "translate", { ...place, translator, prompt });
  } finally {
    $("map").replaceChildren(map ? drawMap(map, route) : "");
    describe(route ?? {}, translator);
  }
}

function describe({ regions = [], moves = [], warnings = [], unknown_words: unknown }, translator) {
  $("route").textContent = regions.join(" → ");
  $("moves").replaceChildren(...moves.map(({ clause = "", ...move }) =>
    html("li", {}, html("span", {}, clause), html("small", {}, Object.values(move).join(" · ")))));
  showList($("warnings"), [
    ...warnings,
    ...(unknown ? [`Unknown words: ${unknown.join(", ")}`] : []),
    ...(translator === "shortest" ? ["This translator ignores the instruction and heads for the goal."] : []),
  ]);
}

function drawMap({ world, regions }, route) {
  const [left, bottom, right, top] = world.floor;
  const scale = 400 / Math.max(right - left, top - bottom);
  const at = ([x, y]) => [(Math.min(Math.max(x, left), right) - left) * scale, (top - Math.min(Math.max(y, bottom), top)) * scale];
  const box = (kind, [x0, y0, x1, y1]) => {
    const [[x, y], [xEnd, yEnd]] = [at([x0, y1]), at([x1, y0])];
    return svg("rect", { class: kind, x, y, width: xEnd - x, height: yEnd - y });
  };
  const label = (kind, point, text) => svg("text", { class: kind, x: at(point)[0], y: at(point)[1] }, text);
  const spot = (kind, point, letter) =>
    svg("g", { class: kind }, svg("circle", { cx: at(point)[0], cy: at(point)[1], r: 10 }), label("", point, letter));
  const visited = new Set(route?.regions);
  const path = route?.path ?? route?.regions.map((number) => regions[number - 1].centre).filter(Boolean) ?? [];
  const arrow = svg("marker", { id: "arrow", viewBox: "0 0 10 10", refX: 6, refY: 5, markerWidth: 4, markerHeight: 4, orient: "auto" },
    svg("path", { class: "arrow", d: "M0 0 10 5 0 10z" }));
  const [width, height] = at([right, bottom]);
  return svg("svg", { viewBox: `-14 -14 ${width + 28} ${height + 28}`, role: "img", "aria-label": `the map, with ${regions.length} regions` },
    arrow,
    // Backwards, since the lowest number owns an overlap.
    svg("g", {}, ...regions.toReversed().map((region) => box(visited.has(region.number) ? "region visited" : "region", region.box))),
    ...(world.pits ?? []).map((pit) => box("pit", pit)),
    ...(world.walls ?? []).map((wall) => box("wall", wall)),
    ...(world.block ? [box("crate gone", world.block), box("crate", route?.block ?? world.block)] : []),
    box("edge", world.floor),
    svg("polyline", { class: route?.path ? "path" : "path guessed", points: path.map(at).join(" "), "marker-end": route?.path ? "url(#arrow)" : "none" }),
    spot("goal", world.goal, "G"),
    spot("start", world.start, "A"),
    svg("g", {}, ...regions.filter((region) => region.centre).map((region) => label("number", region.centre, `${region.number}`))));
}
