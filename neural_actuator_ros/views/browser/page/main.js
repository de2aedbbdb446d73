// Shows the server's states, and sends the user's orders. Text only ever goes in as text.

import { armView } from "./arm.js";
import { drawChart } from "./chart.js";

const WINDOW = 15; // s of force in the live chart
const STALE = 1500; // ms without a newer frame
const $ = (id) => document.getElementById(id);
const all = (selector) => document.querySelectorAll(selector);
const number = (value, digits, unit, scale = 1) => (value == null ? "–" : (scale * value).toFixed(digits) + unit);
let socket, setup, drawArm, state, asked, points = [], changed = 0, used = 0, due = false;

function write(element, text, kind) {
  if (element.textContent !== text) element.textContent = text;
  if (kind !== undefined) element.className = kind;
}

function send(order) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(order));
}

function ask(order, question = "") {
  asked = order;
  write($("asked"), question);
  $("question").hidden = !order;
  if (order) $("no").focus();
}

function connect() {
  socket = new WebSocket(`ws://${location.host}/socket`);
  socket.onmessage = ({ data }) => {
    socket.send("next"); // Also in a hidden tab, which draws nothing.
    const message = JSON.parse(data);
    if (message.setup) begin(message.setup);
    else if (message.position) take(message);
    redraw();
  };
  socket.onclose = () => {
    ask(null);
    redraw();
    setTimeout(connect, 500);
  };
}

function begin(given) {
  if (JSON.stringify(given) === JSON.stringify(setup)) return;
  [setup, state, points] = [given, undefined, given.curve ?? []];
  write($("title"), (document.title = setup.title));
  for (const control of all("[data-do], [data-needs]")) {
    control.hidden = !setup.can.includes(control.dataset.do ?? control.dataset.needs);
  }
  $("seek").max = setup.duration ?? 0;
  $("motors").replaceChildren();
  for (const _ of setup.arm.motors) {
    const row = $("motors").insertRow();
    for (let cell = 0; cell < 4; cell++) row.insertCell();
  }
  drawArm = armView($("arm"), setup.arm);
}

function take(newest) {
  if (newest.time !== state?.time && !setup.curve) {
    changed = performance.now();
    points = points.filter(({ time }) => newest.time - WINDOW < time && time < newest.time);
    points.push({ time: newest.time, force: [null], ...newest.estimate });
  }
  state = newest;
}

function redraw() {
  if (!due) requestAnimationFrame(draw);
  due = true;
}

// Returns a word, its level and a sentence. Numbers are shown only at the levels OK and WARN.
function condition() {
  if (socket.readyState !== WebSocket.OPEN) {
    const stop = setup?.curve ? "" : " This page cannot stop the arm now.";
    return ["No connection", "ERROR", `The connection is lost.${stop} See whether the program still runs.`];
  }
  if (!state) return ["Connecting", "STALE", ""];
  if (!setup.curve && (state.stale || performance.now() - changed > STALE)) {
    return ["Stale", "STALE", "The data is stale: no telemetry is coming. Check the arm's cable and its power."];
  }
  if (!state.estimate) return ["No estimate", "WARN", "There is no force estimate at present."];
  if (state.estimate.learning) {
    return ["Learning", "WARN", "The arm is still being learned, so small forces do not show."];
  }
  return [setup.curve ? "Recording" : "Live", "OK", drawArm ? "" : "Switch on WebGL to see the arm."];
}

function draw() {
  due = false;
  const [word, level, sentence] = condition();
  write($("state"), word, level);
  write($("banner"), sentence);
  for (const control of all("button, input")) control.disabled = socket.readyState !== WebSocket.OPEN;
  if (!state) return;
  const now = ["OK", "WARN"].includes(level) ? state : { position: state.position };
  const { estimate } = now;
  write($("force"), number(estimate && Math.hypot(...estimate.force), 1, " N"));
  const where = estimate?.contact ? `on ${estimate.link || "the arm"}` : "no contact";
  write($("touch"), estimate ? `σ ${number(Math.hypot(...estimate.sigma), 1, " N")}, ${where}` : "");
  write($("grip"), number(estimate?.grip, 1, " N"));
  setup.arm.motors.forEach((name, index) => {
    const [motor, heat, load, health] = $("motors").rows[index].cells;
    const share = now.load?.[index] == null ? null : Math.abs(now.load[index]);
    write(motor, name);
    write(heat, number(now.temperature?.[index], 0, " °C"));
    write(load, number(share, 0, " %", 100));
    load.style.setProperty("--load", `${100 * share}%`);
    const [score, level] = [estimate?.condition[index], now.levels?.[index] ?? "STALE"];
    if (score == null && level === "OK") write(health, "not assessed", "unrated");
    else write(health, number(score, 0, " %", 100), level);
  });
  const advice = now.advice ?? [];
  while ($("advice").children.length > advice.length) $("advice").lastChild.remove();
  advice.forEach(({ name, level, text }, index) => {
    const item = $("advice").children[index] ?? $("advice").appendChild(document.createElement("li"));
    write(item, text.startsWith(name) ? text : `${name}: ${text}`, level);
  });
  drawControls();
  drawArm?.(now);
  if (setup.curve) drawChart($("chart"), points, 0, setup.duration, state.time);
  else drawChart($("chart"), points, state.time - WINDOW, state.time);
}

function drawControls() {
  write($("message"), state.message);
  write($("doing"), state.doing ?? "");
  $("busy").hidden = !state.doing;
  write($("record"), state.recording ? "Save take" : "Record");
  $("record").ariaPressed = Boolean(state.recording);
  write($("play"), state.playing ? "Pause" : "Play");
  [$("record").value, $("play").value] = [+!state.recording, +!state.playing];
  for (const button of all("[data-do=push]")) button.ariaPressed = +button.value === state.push;
  write($("grams"), number(state.weight, 0, " g", 1000));
  write($("clock"), number(state.time, 1, " s"));
  // A state that was already on its way must not pull a slider from the user's hand.
  if (performance.now() - used > 1000) [$("weight").value, $("seek").value] = [state.weight, state.time];
}

for (const control of all("[data-do]")) {
  control.addEventListener(control.type === "range" ? "input" : "click", () => {
    used = performance.now();
    const order = { do: control.dataset.do, value: control.ariaPressed === "true" ? 0 : +control.value };
    ask(control.dataset.ask && order, control.dataset.ask);
    if (!asked) send(order);
  });
}
$("yes").onclick = () => {
  send({ ...asked, confirmed: true });
  ask(null);
};
$("no").onclick = () => ask(null);
$("end").onclick = () => send({ do: "end" });
addEventListener("keydown", ({ key }) => key === "Escape" && $("stop").click());
setInterval(redraw, 500);
connect();
