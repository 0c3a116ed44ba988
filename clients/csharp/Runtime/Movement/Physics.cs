using System;

namespace Ninegrid
{
    /// <summary>
    /// The server's built-in movement step. This file, Sweep, Contacts and SlopeLimit follow their namesakes in
    /// src/movement, and a test walks both through the same scenes.
    /// </summary>
    internal sealed class Physics
    {
        private readonly MovementRules rules;
        private readonly IScenery scenery;
        private readonly Contacts contacts;
        private readonly SlopeLimit slope;
        private readonly Sweep sweep;
        private readonly Walker? walker;

        public Physics(MovementRules rules, IScenery scenery, Level? level = null)
        {
            (this.rules, this.scenery) = (rules, scenery);
            contacts = new Contacts(scenery, rules);
            slope = new SlopeLimit(scenery, rules.MaxSlope);
            sweep = new Sweep(rules, scenery, contacts, slope);
            if (level != null) walker = new Walker(rules, scenery, level, slope);
        }

        public void Walk(ref Body body, in MoveInput input, double seconds)
        {
            double x = input.X, z = input.Z, squared = x * x + z * z;
            var speed = (squared > 1 ? 1 / Math.Sqrt(squared) : 1) * body.MaxSpeed;
            (body.Vx, body.Vz) = (x * speed, z * speed);
            body.Yaw = input.Yaw ?? (squared > 0 ? Math.Atan2(x, z) : body.Yaw);
            if (input.Jump && body.Grounded && rules.Gravity > 0 && rules.JumpSpeed > 0 && AllowsJump(body))
            {
                (body.Vy, body.Grounded) = (rules.JumpSpeed, false);
            }
            Advance(ref body, seconds);
        }

        /// <summary>Moves a body by its velocity, and leaves in it the velocity that it really has at the end.</summary>
        public void Advance(ref Body body, double seconds)
        {
            if (!(seconds > 0)) return;
            if (walker != null)
            {
                walker.Run(ref body, seconds);
                return;
            }
            var hindered = contacts.Gather(body, seconds) || slope.Active;
            if (hindered || !body.Grounded || (rules.Gravity > 0 && body.Y > scenery.HeightAt(body.X, body.Z) + Sweep.GroundSnap))
            {
                sweep.Run(ref body, seconds);
                return;
            }
            double x = body.X + body.Vx * seconds, z = body.Z + body.Vz * seconds;
            sweep.PutWithinWorld(ref body, x, z);
            if (body.X != x) body.Vx = 0;
            if (body.Z != z) body.Vz = 0;
            var y = scenery.HeightAt(body.X, body.Z);
            body.Vy = body.Vx == 0 && body.Vz == 0 ? 0 : (y - body.Y) / seconds;
            body.Y = y;
        }

        private bool AllowsJump(in Body body) => (walker != null && body.Y != walker.TerrainAt(body.X, body.Z)) || slope.AllowsJump(body);
    }
}
