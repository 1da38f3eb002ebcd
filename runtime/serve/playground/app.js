import { $, act, api, button, onSubmit, setToken } from "./common.js";
import { showMaze } from "./maze.js";
import { Story } from "./story.js";

function addTab(name, panel, show) {
  const tab = button(name, () => {
    for (const other of $("tabs").children) other.ariaPressed = other === tab;
    for (const main of document.querySelectorAll("main")) main.hidden = main !== $(panel);
    show();
  });
  tab.dataset.name = name;
  $("tabs").append(tab);
}

async function start() {
  const [{ models }, mazes] = await Promise.all([api("GET", "models"), api("GET", "mazes")]).catch((error) => {
    $("sign-in").hidden = error.code !== "unauthorized";
    if ($("sign-in").hidden) throw error;
    $("token").focus();
    if ($("token").value) throw new Error("That is not this server's token.");
    return [{}];
  });
  if (!models) return;
  $("sign-in").hidden = true;
  $("tabs").replaceChildren();
  for (const model of models) {
    const story = new Story(model);
    addTab(model.name, "story", () => story.show());
    addEventListener("pagehide", (event) => event.persisted || story.end());
  }
  if (mazes.translators.length > 0) addTab("maze routes", "maze", () => showMaze(mazes));
  $("tabs").firstChild.click();
}

onSubmit($("sign-in"), () => {
  setToken($("token").value.trim());
  act($("failure"), start);
});
act($("failure"), start);
