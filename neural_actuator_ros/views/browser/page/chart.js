// Force over time, with a band of two standard deviations.

const COLOURS = ["#fb7185", "#4ade80", "#60a5fa"];
const GAP = 0.5; // s without an estimate that breaks a live curve

export function drawChart(canvas, points, start, end, cursor) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const most = 2 * Math.ceil(Math.max(1, ...points.flatMap((p) => p.force.map(Math.abs))) * 0.6);
  const x = (time) => 30 + ((width - 32) * (time - start)) / (end - start);
  const y = (force) => 10 + ((height - 32) * (1 - force / most)) / 2;
  Object.assign(pen, { font: "12px system-ui", textAlign: "right", fillStyle: "#98a3b8" });
  for (const force of [-most, -most / 2, 0, most / 2, most]) {
    pen.fillText(force, 24, y(force) + 4);
    pen.globalAlpha = 0.2;
    pen.fillRect(30, y(force), width, 1);
    pen.globalAlpha = 1;
  }
  const live = cursor === undefined;
  pen.fillText(live ? "now" : `${end.toFixed(1)} s`, width - 2, height - 2);
  pen.textAlign = "left";
  pen.fillText(live ? `${Math.round(end - start)} s ago` : "0 s", 30, height - 2);
  if (!live) pen.fillRect(x(cursor) - 1, 10, 2, height - 32);
  pen.rect(30, 10, width, height - 32);
  pen.clip();

  const runs = [[]];
  for (const point of points) {
    if (live && point.time - runs.at(-1).at(-1)?.time > GAP) runs.push([]);
    if (point.force.includes(null)) runs.push([]);
    else runs.at(-1).push(point);
  }
  for (const run of runs) {
    COLOURS.forEach((colour, axis) => {
      const trace = (along, sigmas) =>
        along.forEach((p) => pen.lineTo(x(p.time), y(p.force[axis] + sigmas * p.sigma[axis])));
      Object.assign(pen, { fillStyle: `${colour}24`, strokeStyle: colour, lineWidth: 2 });
      pen.beginPath();
      trace(run, 2);
      trace([...run].reverse(), -2);
      pen.fill();
      pen.beginPath();
      trace(run, 0);
      pen.stroke();
    });
  }
}
