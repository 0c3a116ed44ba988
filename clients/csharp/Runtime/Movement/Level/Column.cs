using static System.Math;
using static Ninegrid.Contacts;

namespace Ninegrid
{
    /// <summary>What is under and over a body at one spot.</summary>
    internal sealed class Column
    {
        /// <summary>Where its feet would come to rest, and the walkable ground that a step is measured from.</summary>
        public double Floor, Base;

        /// <summary>Whether a face passes through it.</summary>
        public bool Pierced;

        /// <summary>From its axis to the point that it would rest on, with the slope there, which is 0 on an edge.</summary>
        public (double X, double Z, double Slope) Contact;

        private readonly Figure figure;
        private readonly Faces faces;
        private readonly Band band;
        private (double X, double Z, double Slope) peak;
        private double highest, x, z;

        public Column(Figure figure, Faces faces, Band band) => (this.figure, this.faces, this.band) = (figure, faces, band);

        private double Reach => figure.Radius - Figure.Skin;

        /// <summary>`terrain` is the ground's height if that is under the body, or else minus infinity.</summary>
        public void Measure(double x, double z, double terrain)
        {
            (this.x, this.z, Floor, Base, Pierced, Contact) = (x, z, terrain, terrain, false, (0, 0, 0));
            for (var at = 0; at < faces.Count; at++)
            {
                var face = faces[at];
                if (!face.IsNear(x, z, 0) || !face.Covers(x, z)) continue;
                var height = face.HeightAt(x, z);
                if (height > band.Knee(face.Slope) + Touch) continue;
                Floor = Max(Floor, height);
                if (face.Slope <= figure.Walkable) Base = Max(Base, height);
            }
            for (var at = 0; at < faces.Count; at++)
            {
                var (face, box) = (faces[at], faces[at].Box);
                if (box.MaxY <= Floor || box.MinY >= band.Head) continue;
                var gap = Max(Max(Max(box.MinX - x, x - box.MaxX), Max(box.MinZ - z, z - box.MaxZ)), 0);
                if (gap >= Reach) continue;
                if (face.Slope <= figure.Taper && face.HeightAt(x, z) - (figure.Taper - face.Slope) * gap <= Floor + Touch) continue;
                var height = Peak(face, Reach, figure.Taper, 1);
                if (height > band.Knee(face.Slope) + Touch) Pierced |= -Peak(face, Reach, 0, -1) < band.Head - 2 * Touch;
                else if (height > Floor) (Floor, Contact) = (height, peak);
            }
            if (Floor > Base) Base = HighestTread(x, Floor, z, Base);
        }

        /// <summary>The highest walkable ground under any part of a body that is clear at (x, y, z), if that is above `least`.</summary>
        public double HighestTread(double x, double y, double z, double least)
        {
            var (radius, tread, found) = (figure.Radius, figure.Tread, least);
            (this.x, this.z) = (x, z);
            for (var at = 0; at < faces.Count; at++)
            {
                var (face, slope) = (faces[at], faces[at].Slope);
                if (slope > figure.Walkable || face.Box.MaxY + slope * tread <= found || !face.IsNear(x, z, radius - tread)) continue;
                if (face.HeightAt(x, z) + slope * radius <= found + Touch) continue;
                var top = Peak(face, radius - tread, 0, 1);
                if (top <= y + figure.Taper * radius) found = Max(found, top + slope * tread);
            }
            return found;
        }

        /// <summary>After `Measure`: the lowest thing over the body's head, or `limit` if that is lower.</summary>
        public double Ceiling(double limit)
        {
            double above = Pierced ? Floor : band.Head - 2 * Touch, lowest = limit;
            for (var at = 0; at < faces.Count; at++)
            {
                var face = faces[at];
                if (face.Box.MinY >= lowest || face.Box.MaxY < above || !face.IsNear(x, z, Reach)) continue;
                var underside = -Peak(face, Reach, 0, -1);
                if (underside >= band.Head - 2 * Touch) lowest = Min(lowest, underside);
                else if (face.Covers(x, z) && face.HeightAt(x, z) > Floor + Touch) lowest = Min(lowest, band.Head);
            }
            return lowest;
        }

        /// <summary>The most that `up * height - taper * distance` comes to on a face, within `reach` of the axis.</summary>
        private double Peak(Face face, double reach, double taper, double up)
        {
            if (!face.IsUpright)
            {
                var uphill = face.Slope > taper ? up * reach / face.Slope : 0;
                peak = (face.SlopeX * uphill, face.SlopeZ * uphill, face.Slope);
                if (face.Covers(x + peak.X, z + peak.Z)) return up * face.HeightAt(x, z) + Max(0, face.Slope - taper) * reach;
            }
            highest = double.NegativeInfinity;
            ClimbEdge(face.A, face.B, reach, taper, up);
            ClimbEdge(face.B, face.C, reach, taper, up);
            ClimbEdge(face.C, face.A, reach, taper, up);
            return highest;
        }

        private void ClimbEdge(Vec3 from, Vec3 to, double reach, double taper, double up)
        {
            double startX = from.X - x, startZ = from.Z - z, dx = to.X - from.X, dy = up * (to.Y - from.Y), dz = to.Z - from.Z;
            double squared = dx * dx + dz * dz, cross = startX * dz - startZ * dx, room = reach * reach * squared - cross * cross;
            if (room <= 0) return;
            double nearest = -(startX * dx + startZ * dz) / squared, half = Sqrt(room) / squared;
            double first = Max(0, nearest - half), last = Min(1, nearest + half);
            if (first > last) return;
            double flatter = taper * taper * squared - dy * dy, share = dy > 0 ? last : first;
            if (flatter > 0) share = Max(first, Min(last, nearest + dy * Abs(cross) / (squared * Sqrt(flatter))));
            double atX = startX + dx * share, atZ = startZ + dz * share;
            var height = up * from.Y + dy * share - taper * Sweep.Speed(atX, atZ);
            if (height > highest) (highest, peak) = (height, (atX, atZ, 0));
        }
    }
}
