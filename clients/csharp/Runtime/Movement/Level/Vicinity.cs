using System.Collections.Generic;
using static System.Math;

namespace Ninegrid
{
    /// <summary>The faces around the body that is being moved: the level's triangles, and those of the boxes.</summary>
    internal sealed class Vicinity : Faces
    {
        private const double SpareHeight = 0.5, SpareWidth = 0.05;

        /// <summary>Bits 0, 1 and 2 of a corner choose a box's far side on X, Y and Z.</summary>
        private static readonly int[] BoxFaces =
        {
            0, 4, 6, 0, 6, 2, 1, 3, 7, 1, 7, 5, 0, 1, 5, 0, 5, 4, 2, 6, 7, 2, 7, 3, 0, 2, 3, 0, 3, 1, 4, 5, 7, 4, 7, 6,
        };

        /// <summary>How far the body is expected to go.</summary>
        public (double X, double Z) Ahead;

        /// <summary>Rises whenever the faces change.</summary>
        public int Edition;

        private readonly Figure figure;
        private readonly IScenery scenery;
        private readonly Level level;
        private readonly List<Box> boxes = new List<Box>();

        public Vicinity(Figure figure, IScenery scenery, Level level) => (this.figure, this.scenery, this.level) = (figure, scenery, level);

        public void Forget() => Extent.MinX = double.PositiveInfinity;

        /// <summary>Makes sure of all that the body could touch on moving by (dx, dz), and then down by `drop` or up by `rise`.</summary>
        public void Cover(in Body body, double dx, double dz, double drop, double rise)
        {
            double x = body.X, z = body.Z, radius = figure.Radius;
            double minX = x + Min(0, dx) - radius, maxX = x + Max(0, dx) + radius, minZ = z + Min(0, dz) - radius, maxZ = z + Max(0, dz) + radius;
            double minY = body.Y - drop - figure.Step, maxY = body.Y + rise + figure.Height;
            var within = minX >= Extent.MinX && maxX <= Extent.MaxX && minZ >= Extent.MinZ && maxZ <= Extent.MaxZ;
            if (within && minY >= Extent.MinY && maxY <= Extent.MaxY) return;
            (Extent.MinX, Extent.MaxX) = (Min(minX, x + Ahead.X - radius) - SpareWidth, Max(maxX, x + Ahead.X + radius) + SpareWidth);
            (Extent.MinZ, Extent.MaxZ) = (Min(minZ, z + Ahead.Z - radius) - SpareWidth, Max(maxZ, z + Ahead.Z + radius) + SpareWidth);
            (Extent.MinY, Extent.MaxY) = (minY - SpareHeight, maxY + SpareHeight);
            (Count, Edition) = (0, Edition + 1);
            level.Gather(this);
            boxes.Clear();
            scenery.Gather(x, z, Max(Extent.MaxX - Extent.MinX, Extent.MaxZ - Extent.MinZ), boxes);
            foreach (var box in boxes)
            {
                // A body that was put down inside a box may walk out of it.
                var beside = body.Y + figure.Step < box.Top && body.Y + figure.Height > box.Bottom + 2 * Contacts.Touch;
                if (!beside || !box.Covers(x, z, 0)) OfferBox(box);
            }
        }

        private void OfferBox(Box box)
        {
            double bottom = Max(box.Bottom, Extent.MinY - 1), top = Min(box.Top, Extent.MaxY + 1);
            if (bottom > top) return;
            Vec3 Corner(int at)
            {
                var bits = BoxFaces[at];
                return new Vec3((bits & 1) != 0 ? box.MaxX : box.MinX, (bits & 2) != 0 ? top : bottom, (bits & 4) != 0 ? box.MaxZ : box.MinZ);
            }
            for (var at = 0; at < BoxFaces.Length; at += 3) Offer(Corner(at), Corner(at + 1), Corner(at + 2));
        }
    }
}
