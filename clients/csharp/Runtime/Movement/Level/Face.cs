using System.Collections.Generic;
using static System.Math;

namespace Ninegrid
{
    /// <summary>A box along the axes.</summary>
    internal struct Extent
    {
        public double MinX, MinY, MinZ, MaxX, MaxY, MaxZ;

        public readonly bool Meets(in Extent other) =>
            other.MinX <= MaxX && other.MaxX >= MinX && other.MinZ <= MaxZ && other.MaxZ >= MinZ && other.MinY <= MaxY && other.MaxY >= MinY;
    }

    /// <summary>One solid triangle. The files of this folder follow their namesakes in src/movement/level, which give the reasons.</summary>
    internal sealed class Face
    {
        private const double Upright = 1e6;

        public Vec3 A, B, C;
        public Extent Box;

        /// <summary>Rise for each metre along X, along Z, and straight uphill. An upright face's `Slope` is infinite.</summary>
        public double SlopeX, SlopeZ, Slope;

        public bool IsUpright => double.IsInfinity(Slope);

        /// <summary>Takes these corners, and returns whether the face may touch `extent`.</summary>
        public bool Prepare(Vec3 a, Vec3 b, Vec3 c, in Extent extent)
        {
            (Box.MinX, Box.MaxX) = (Min(a.X, Min(b.X, c.X)), Max(a.X, Max(b.X, c.X)));
            (Box.MinY, Box.MaxY) = (Min(a.Y, Min(b.Y, c.Y)), Max(a.Y, Max(b.Y, c.Y)));
            (Box.MinZ, Box.MaxZ) = (Min(a.Z, Min(b.Z, c.Z)), Max(a.Z, Max(b.Z, c.Z)));
            if (!extent.Meets(Box)) return false;
            (A, B, C) = (a, b, c);
            var area = (b.X - a.X) * (c.Z - a.Z) - (b.Z - a.Z) * (c.X - a.X);
            SlopeX = ((b.Y - a.Y) * (c.Z - a.Z) - (b.Z - a.Z) * (c.Y - a.Y)) / area;
            SlopeZ = ((b.X - a.X) * (c.Y - a.Y) - (b.Y - a.Y) * (c.X - a.X)) / area;
            var slope = Sweep.Speed(SlopeX, SlopeZ);
            Slope = slope < Upright ? slope : double.PositiveInfinity;
            return true;
        }

        public bool IsNear(double x, double z, double reach) =>
            Box.MinX <= x + reach && Box.MaxX >= x - reach && Box.MinZ <= z + reach && Box.MaxZ >= z - reach;

        /// <summary>Whether it lies over or under a point.</summary>
        public bool Covers(double x, double z)
        {
            double Turn(Vec3 from, Vec3 to) => (from.X - x) * (to.Z - z) - (from.Z - z) * (to.X - x);
            double ab = Turn(A, B), bc = Turn(B, C), ca = Turn(C, A);
            return !IsUpright && ((ab >= 0 && bc >= 0 && ca >= 0) || (ab <= 0 && bc <= 0 && ca <= 0));
        }

        public double HeightAt(double x, double z) => A.Y + SlopeX * (x - A.X) + SlopeZ * (z - A.Z);
    }

    /// <summary>The faces within an extent. The objects are used again, because a frame must not allocate.</summary>
    internal class Faces
    {
        public Extent Extent;
        public int Count;
        private readonly List<Face> list = new List<Face>();

        public Face this[int at] => list[at];

        public void Offer(Vec3 a, Vec3 b, Vec3 c)
        {
            if (Count == list.Count) list.Add(new Face());
            if (list[Count].Prepare(a, b, c, Extent)) Count++;
        }
    }
}
