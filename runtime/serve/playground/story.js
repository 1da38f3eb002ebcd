import { $, act, api, button, html, onSubmit, percent, showList } from "./common.js";
import { pictureFor } from "./pictures.js";

let shown;

// A Story is one model's tab. A model without sessions reads the whole story again each time.
export class Story {
  // Each entry is {label, text or state, view}, where view is the world after it.
  entries = [];

  constructor(model) {
    this.model = model;
    this.picture = pictureFor(model);
  }

  show() {
    shown = this;
    const act = (action) => this.act(action);
    onSubmit($("tell"), () => {
      const text = $("text").value;
      $("text").value = "";
      act(() => this.tell(text).catch((error) => {
        $("text").value ||= text;
        throw error;
      }));
    });
    onSubmit($("perceive"), () => act(() => this.perceive(JSON.parse($("seen").value))));
    $("undo").onclick = () => act(() => this.undo());
    $("reset").onclick = () => act(() => this.end());
    const { architecture, language, device, schema } = this.model;
    $("about").textContent = `${architecture} · ${language} language · ${device}`;
    $("perception").hidden = architecture !== "recurrent";
    const [{ name, fields }] = schema.entities;
    $("seen").value = JSON.stringify({ [name]: { [fields[0].name]: fields[0].values[0] } });
    $("picture").replaceChildren(this.picture.node);
    $("text").focus();
    act(() => {});
  }

  act(action) {
    act($("story-error"), async () => {
      try {
        await action();
      } catch (error) {
        if (error.code === "no_session") error.message = "This session has expired. Start again to begin a new one.";
        throw error;
      } finally {
        if (shown === this) this.draw();
      }
    });
  }

  async change(operation, body) {
    this.session ??= (await api("POST", "sessions", { model: this.model.name })).session;
    return api("POST", `sessions/${this.session}/${operation}`, body);
  }

  async tell(text) {
    const steps = [...this.entries.map((entry) => entry.label), text].map((text) => ({ text }));
    const view = this.model.sessions
      ? await this.change("observe", { text })
      : await api("POST", "predict", { model: this.model.name, steps });
    this.entries.push({ label: text, view });
  }

  async perceive(state) {
    this.entries.push({ label: `Seen: ${JSON.stringify(state)}`, view: await this.change("perceive", { state }) });
  }

  async undo() {
    if (this.session) await this.change("undo");
    this.entries.pop();
  }

  async end() {
    const { session } = this;
    this.session = undefined;
    this.entries = [];
    if (session) await api("DELETE", `sessions/${session}`).catch(() => {}); // if this fails, it expires
  }

  // Offers openings at first, and later a few actions that change from step to step.
  suggestions() {
    const { examples } = this.model;
    const choice = (label, action) => button(label, () => this.act(action));
    const text = (text) => choice(text, () => this.tell(text));
    if (this.entries.length === 0) {
      return examples.slice(0, 3).map(({ start, texts }) =>
        start ? choice(`Begin from ${JSON.stringify(start)}`, () => this.perceive(start)) : text(texts[0]));
    }
    const actions = [...new Set(examples.flatMap(({ start, texts }) => texts.slice(start ? 0 : 1)))];
    const from = (this.entries.length - 1) % actions.length;
    return [...actions.slice(from), ...actions.slice(0, from)].slice(0, 3).map(text);
  }

  draw() {
    const [view, before] = [-1, -2].map((index) => this.entries.at(index)?.view);
    $("log").replaceChildren(...this.entries.map(({ label, view }) =>
      html("li", {}, html("span", {}, label), html("small", { class: view.confidence < 0.5 ? "low" : "" }, percent(view.confidence)))));
    $("log").scrollTop = $("log").scrollHeight;
    $("empty").hidden = Boolean(view);
    $("undo").disabled = !view;
    $("reset").disabled = !view && !this.session;
    $("suggestions").replaceChildren(...this.suggestions());
    this.picture.draw(view, before);
    $("reading").hidden = !view;
    if (!view) return;
    $("meter").value = view.confidence;
    $("confidence").textContent = percent(view.confidence);
    $("answer").textContent = view.answer ?? "";
    const unknown = view.unknown_words ? [`Unknown words: ${view.unknown_words.join(", ")}`] : [];
    showList($("doubts"), [view.doubts ?? [], unknown, view.answer_error ?? []].flat());
  }
}
