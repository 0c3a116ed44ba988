import earcut from "earcut";

/** Cuts a face into triangles that turn as it does. Corners index the x, y, z triples of `points`. */
export function triangulate(points: ArrayLike<number>, face: ArrayLike<number>): number[] {
  const { length } = face;
  const at = (corner: number, axis: number): number =>
    points[3 * face[corner % length] + (axis % 3)] - points[3 * face[0] + (axis % 3)];
  const areas = [0, 1, 2].map((axis) => {
    let area = 0;
    for (let i = 1; i < length; i++)
      area += at(i, axis + 1) * at(i + 1, axis + 2) - at(i, axis + 2) * at(i + 1, axis + 1);
    return area;
  });
  // Seen along the axis that shows most of it, and from the side on which it turns anticlockwise.
  const axis = areas.reduce((best, area, i) => (Math.abs(area) > Math.abs(areas[best]) ? i : best), 0);
  const [u, v] = areas[axis] > 0 ? [axis + 1, axis + 2] : [axis + 2, axis + 1];
  const turn = (a: number, b: number, c: number): number =>
    (at(b, u) - at(a, u)) * (at(c, v) - at(a, v)) - (at(b, v) - at(a, v)) * (at(c, u) - at(a, u));

  const corners: number[] = [];
  // Editors draw a fan where one will do, and which diagonal it has shapes a quad that is not flat.
  let fan = 1;
  for (; fan < length - 1 && turn(0, fan, fan + 1) >= 0; fan++) corners.push(face[0], face[fan], face[fan + 1]);
  if (fan === length - 1) return corners;
  const cut = earcut(Array.from({ length: 2 * length }, (_, i) => at(i >> 1, i & 1 ? v : u)));
  return cut.map((corner) => face[corner]);
}
