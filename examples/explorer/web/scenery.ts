import * as THREE from "three";

/** Floors are pale and walls are blue, with a line every metre, by which a wrong scale shows at once. */
const SURFACE = `$&
  vec3 facing = abs(normalize(cross(dFdx(vPlace), dFdy(vPlace))));
  vec3 toLine = abs(fract(vPlace - 0.5) - 0.5) / max(fwidth(vPlace), 1e-5) + step(0.9, facing) * 9.0;
  float line = 1.0 - min(min(toLine.x, min(toLine.y, toLine.z)), 1.0);
  vec3 floorColour = mix(vec3(0.62, 0.58, 0.47), vec3(0.42, 0.6, 0.45), abs(fract(vPlace.y / 8.0) * 2.0 - 1.0));
  diffuseColor.rgb = mix(vec3(0.2, 0.29, 0.45), floorColour, step(0.7, facing.y)) * (1.0 - 0.25 * line);`;

/** The level's solid triangles, less what lies beyond `cut`. */
export async function loadScenery(url: string, cut: THREE.Plane): Promise<THREE.Mesh> {
  const response = await fetch(url);
  if (!response.ok) throw new Error("This page needs `ninegrid serve --level FILE`.");
  const bytes = await response.arrayBuffer();
  const [count] = new Uint32Array(bytes, 0, 1);
  const geometry = new THREE.BufferGeometry()
    .setAttribute("position", new THREE.BufferAttribute(new Float32Array(bytes, 4, 3 * count), 3))
    .setIndex(new THREE.BufferAttribute(new Uint32Array(bytes, 4 + 12 * count), 1));
  const material = new THREE.MeshLambertMaterial({ flatShading: true, side: THREE.DoubleSide, clippingPlanes: [cut] });
  material.onBeforeCompile = (shader) => {
    const varying = "varying vec3 vPlace;\n";
    shader.vertexShader = varying + shader.vertexShader.replace("#include <begin_vertex>", "$&\nvPlace = position;");
    shader.fragmentShader = varying + shader.fragmentShader.replace("#include <color_fragment>", SURFACE);
  };
  return new THREE.Mesh(geometry, material);
}

/** As large as the usual body, with a visor to show where it faces. */
export function makeFigure(color: string): THREE.Group {
  const body = new THREE.Mesh(new THREE.CapsuleGeometry(0.4, 1), new THREE.MeshLambertMaterial({ color }));
  const visor = new THREE.Mesh(new THREE.BoxGeometry(0.5, 0.16, 0.3), new THREE.MeshLambertMaterial({ color: "#222" }));
  body.position.y = 0.9;
  visor.position.set(0, 1.42, 0.28);
  return new THREE.Group().add(body, visor);
}
