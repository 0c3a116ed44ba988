using System.Collections.Generic;
using System.Linq;

namespace Ninegrid
{
    /// <summary>How a zone with a level, steps, holes or doors is walked, as its `$level` events say.</summary>
    internal sealed class Level
    {
        public readonly Value Walking;
        public readonly double StepHeight, BodyHeight;
        public readonly Pieces Pieces;

        /// <summary>The parts that are not solid.</summary>
        public readonly HashSet<uint> Open = new HashSet<uint>();

        private readonly Box[] holes;

        public Level(Value walking, Pieces pieces)
        {
            (Walking, StepHeight, BodyHeight, Pieces) = (walking, walking["stepHeight"].AsDouble, walking["bodyHeight"].AsDouble, pieces);
            holes = walking["holes"].AsList.Select(hole => new Box
            {
                MinX = hole["min"]["x"].AsDouble, MinZ = hole["min"]["z"].AsDouble, MaxX = hole["max"]["x"].AsDouble, MaxZ = hole["max"]["z"].AsDouble,
            }).ToArray();
        }

        public bool InHole(double x, double z)
        {
            foreach (var hole in holes) if (hole.Covers(x, z, 0)) return true;
            return false;
        }

        public void Gather(Faces faces) => Pieces.Gather(faces, Open);
    }
}
