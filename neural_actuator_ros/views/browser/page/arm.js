// The arm in 3D, in the base frame, in metres. Dragging turns it.

const DEGREES = 180 / Math.PI;
const ARROW = [0.22, 0.84, 0.96];
const TOUCHED = [1, 0.42, 0.3];
const VERTEX = `attribute vec3 place; uniform mat4 model, camera; varying vec3 world;
  void main() { world = (model * vec4(place, 1)).xyz; gl_Position = camera * vec4(world, 1); }`;
const FRAGMENT = `precision highp float; varying vec3 world; uniform vec3 colour; uniform float lit;
  void main() {
    vec3 normal = normalize(cross(dFdx(world), dFdy(world)));
    float light = 0.68 + 0.36 * dot(normal, normalize(vec3(0.35, -0.5, 0.8)));
    float fade = 0.5 * smoothstep(1.0, 0.3, length(world.xy - vec2(0.3, 0) * lit) / lit);
    gl_FragColor = lit > 0.0 ? vec4(colour, 1) * fade : vec4(colour * light, 1);
  }`;

// Triangles of a solid of revolution about z, from pairs of radius and height.
function lathe(outline, sides) {
  const at = (row, side) => {
    const [[radius, z], angle] = [outline[row], (2 * Math.PI * (side + 0.5)) / sides];
    return [radius * Math.cos(angle), radius * Math.sin(angle), z];
  };
  const corners = [[0, 0], [0, 1], [1, 1], [0, 0], [1, 1], [1, 0]];
  return outline.slice(1).flatMap((_, row) =>
    range(sides).flatMap((side) => corners.flatMap(([up, on]) => at(row + up, side + on))));
}

const range = (count) => [...Array(count).keys()];
const prism = (radius, sides) => lathe([[0, -0.5], [radius, -0.5], [radius, 0.5], [0, 0.5]], sides);
const MESHES = {
  box: prism(Math.SQRT1_2, 4),
  cylinder: prism(0.5, 24),
  sphere: lathe(range(9).map((n) => [Math.sin(n * Math.PI / 8) / 2, -Math.cos(n * Math.PI / 8) / 2]), 16),
  cone: lathe([[0, -1], [0.5, -1], [0, 0]], 24),
  grid: range(25).flatMap((n) => [n / 8 - 1.5, -2, 0, n / 8 - 1.5, 2, 0, -2, n / 8 - 1.5, 0, 2, n / 8 - 1.5, 0]),
};
const placed = ({ xyz, rpy }) => new DOMMatrix().translate(...xyz).rotate(...rpy.map((a) => a * DEGREES));

// Returns a function that draws a state.
export function armView(canvas, arm) {
  const gl = canvas.getContext("webgl");
  if (!gl?.getExtension("OES_standard_derivatives")) return null;
  const program = gl.createProgram();
  const fragment = `#extension GL_OES_standard_derivatives : enable\n${FRAGMENT}`;
  for (const [kind, source] of [[gl.VERTEX_SHADER, VERTEX], [gl.FRAGMENT_SHADER, fragment]]) {
    const shader = gl.createShader(kind);
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  gl.useProgram(program);
  gl.enable(gl.DEPTH_TEST);
  gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
  gl.bufferData(gl.ARRAY_BUFFER, new Float32Array(Object.values(MESHES).flat()), gl.STATIC_DRAW);
  gl.enableVertexAttribArray(0);
  gl.vertexAttribPointer(0, 3, gl.FLOAT, false, 0, 0);
  const uniform = {}, first = {};
  for (const name of ["model", "camera", "colour", "lit"]) uniform[name] = gl.getUniformLocation(program, name);
  Object.entries(MESHES).reduce((count, [name, mesh]) => (first[name] = count) + mesh.length / 3, 0);
  const reach = Object.values(arm.joints).reduce((sum, joint) => sum + Math.hypot(...joint.xyz), 0) * 0.75;

  let [turn, tilt, drawn] = [-28, 20, ""];
  canvas.onpointermove = (event) => {
    if (!event.buttons) return;
    turn += event.movementX / 2;
    tilt = Math.min(Math.max(tilt + event.movementY / 2, 0), 89);
  };

  function solid(kind, matrix, colour) {
    gl.uniformMatrix4fv(uniform.model, false, matrix.toFloat32Array());
    gl.uniform3fv(uniform.colour, colour);
    gl.uniform1f(uniform.lit, kind === "grid" ? reach : 0);
    gl.drawArrays(kind === "grid" ? gl.LINES : gl.TRIANGLES, first[kind], MESHES[kind].length / 3);
  }

  function aim(width, height) {
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    gl.viewport(0, 0, width, height);
    const zoom = 5.2 * Math.min(height, width / 1.15);
    const lens = [zoom / width, 0, 0, 0, 0, zoom / height, 0, 0, 0, 0, -1.2, -1, 0, 0, -1.2, 0];
    const camera = new DOMMatrix(lens).translate(0, 0, -2.6).rotate(tilt - 90, 0, 0).rotate(0, 0, turn)
      .translate(-0.35, 0, -0.3).scale3d(1 / reach);
    gl.uniformMatrix4fv(uniform.camera, false, camera.toFloat32Array());
  }

  return ({ position, estimate }) => {
    const size = [canvas.clientWidth, canvas.clientHeight].map((n) => Math.round(n * devicePixelRatio));
    const contact = estimate?.contact ? estimate : null;
    const scene = JSON.stringify([size, turn, tilt, position, contact?.force, contact?.link]);
    if (scene === drawn || position.includes(null)) return;
    drawn = scene;
    const poses = {};
    const pose = (link) => {
      const joint = arm.joints[link];
      if (!joint || poses[link]) return poses[link] ?? new DOMMatrix();
      const travel = joint.ratio * (position[arm.motors.indexOf(joint.motor)] ?? 0);
      const origin = pose(joint.parent).multiply(placed(joint));
      return (poses[link] = joint.slides
        ? origin.translate(...joint.axis.map((part) => part * travel))
        : origin.rotateAxisAngle(...joint.axis, travel * DEGREES));
    };
    aim(...size);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    solid("grid", new DOMMatrix().scale3d(reach), [0.5, 0.6, 0.8]);
    for (const shape of arm.shapes) {
      const colour = shape.link === contact?.link ? TOUCHED : shape.colour.map((part) => 0.08 + 0.92 * part);
      solid(shape.kind, pose(shape.link).multiply(placed(shape)).scale(...shape.size), colour);
    }
    if (!contact) return;
    const [[x, y, z], tool] = [contact.force, pose(arm.tool)];
    const point = contact.point.includes(null) ? [tool.m41, tool.m42, tool.m43] : contact.point;
    const length = 0.08 + 0.3 * Math.tanh(Math.hypot(x, y, z) / 6);
    const along = new DOMMatrix().translate(...point).scale3d(reach)
      .rotate(0, Math.atan2(Math.hypot(x, y), z) * DEGREES, Math.atan2(y, x) * DEGREES);
    gl.clear(gl.DEPTH_BUFFER_BIT); // No link may hide the arrow.
    solid("cylinder", along.translate(0, 0, length / 2 - 0.03).scale(0.02, 0.02, length - 0.06), ARROW);
    solid("cone", along.translate(0, 0, length).scale(0.055, 0.055, 0.07), ARROW);
  };
}
