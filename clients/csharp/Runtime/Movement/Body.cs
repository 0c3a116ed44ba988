using System.Collections.Generic;

namespace Ninegrid
{
    /// <summary>The exact state of something that walks.</summary>
    internal struct Body
    {
        public double X, Y, Z, Vx, Vy, Vz, Yaw, MaxSpeed;
        public bool Grounded;

        public readonly Vec3 Position => new Vec3(X, Y, Z);
    }

    /// <summary>Floats, as on the wire, so that the prediction steps with the very numbers that the server gets.</summary>
    internal struct MoveInput
    {
        public float X, Z;
        public float? Yaw;
        public bool Jump;

        /// <summary>The game's own input fields. Equal ones are one object.</summary>
        public Values? Fields;

        public readonly bool Repeats(in MoveInput held) => !Jump && X == held.X && Z == held.Z && Yaw == held.Yaw && Fields == held.Fields;
    }

    internal struct MovementRules
    {
        public double MinX, MinZ, MaxX, MaxZ, Gravity, JumpSpeed, BodyRadius;

        /// <summary>Degrees; 90 is no limit.</summary>
        public double MaxSlope;
    }

    internal sealed class Box
    {
        public double MinX, Bottom, MinZ, MaxX, Top, MaxZ;

        /// <summary>The number by which `$level` events open and shut it.</summary>
        public uint Part;

        public bool Covers(double x, double z, double margin) =>
            x > MinX - margin && x < MaxX + margin && z > MinZ - margin && z < MaxZ + margin;
    }

    internal interface IScenery
    {
        double HeightAt(double x, double z);

        /// <summary>Adds the obstacles within `reach` of a point on both axes.</summary>
        void Gather(double x, double z, double reach, List<Box> into);
    }
}
