using static System.Math;

namespace Ninegrid
{
    /// <summary>Moves a body in legs of constant velocity, each ending at a contact, at the end of a wall or after a stride.</summary>
    internal sealed class Sweep
    {
        /// <summary>Metres above the ground that still count as standing on it.</summary>
        public const double GroundSnap = 0.01;

        /// <summary>Metres between looks at the ground, and how many times shorter they are in front of a steep slope.</summary>
        private const double Stride = 0.25, Creep = 8;

        private const int MaxStrides = 2048, MaxLegs = 8 * MaxStrides;

        private readonly MovementRules rules;
        private readonly IScenery ground;
        private readonly Contacts contacts;
        private readonly SlopeLimit slope;
        private double legVx, legVz, legSeconds;
        private bool onBox;

        public Sweep(MovementRules rules, IScenery ground, Contacts contacts, SlopeLimit slope) =>
            (this.rules, this.ground, this.contacts, this.slope) = (rules, ground, contacts, slope);

        public static double Speed(double vx, double vz) => Sqrt(vx * vx + vz * vz);

        /// <summary>`contacts` must have gathered for this body and time.</summary>
        public void Run(ref Body body, double seconds)
        {
            var longestPath = rules.MaxX - rules.MinX + rules.MaxZ - rules.MinZ;
            var stride = Max(Stride, Min(Speed(body.Vx, body.Vz) * seconds, longestPath) / MaxStrides);
            for (var legs = 0; seconds > 0 && legs < MaxLegs; legs++)
            {
                if (body.Grounded) FindFooting(ref body);
                else onBox = false;
                ChooseLeg(body, seconds, stride);
                seconds -= body.Grounded ? Walk(ref body) : Fly(ref body);
            }
            if (body.Grounded) FindFooting(ref body);
            if (body.Grounded) body.Vy = GroundSpeed(body);
            (body.Vx, body.Vz) = (legVx, legVz);
        }

        public void PutWithinWorld(ref Body body, double x, double z) =>
            (body.X, body.Z) = (Min(rules.MaxX, Max(rules.MinX, x)), Min(rules.MaxZ, Max(rules.MinZ, z)));

        /// <summary>How fast the slope just behind a body was lifting it.</summary>
        private double GroundSpeed(in Body body)
        {
            var speed = Speed(legVx, legVz);
            if (onBox || speed == 0) return 0;
            var back = Stride / Creep / speed;
            return (body.Y - ground.HeightAt(body.X - legVx * back, body.Z - legVz * back)) / back;
        }

        /// <summary>Puts a grounded body on whatever holds it up, or lets it fall if nothing does.</summary>
        private void FindFooting(ref Body body)
        {
            double height = ground.HeightAt(body.X, body.Z), top = contacts.TopUnder(body), floor = Max(height, top);
            onBox = top > height;
            if (rules.Gravity > 0 && body.Y > floor + GroundSnap) (body.Grounded, onBox, body.Vy) = (false, false, 0);
            else body.Y = floor;
        }

        private void ChooseLeg(in Body body, double left, double stride)
        {
            var (vx, vz) = Inward(body, (body.Vx, body.Vz));
            var seconds = Min(left, stride / Speed(vx, vz));
            if (Climbs(body, vx, vz, seconds))
            {
                var creep = Min(seconds, stride / Creep / Speed(vx, vz));
                if (Climbs(body, vx, vz, creep))
                {
                    (vx, vz) = Inward(body, slope.Deflect(body, vx, vz, seconds));
                    if (Climbs(body, vx, vz, seconds)) vx = vz = 0;
                }
                else seconds = creep;
            }
            if (Take(body, vx, vz, seconds)) return;
            // Blocked: slide along one axis, the faster first, until the end of the wall.
            var clear = Min(left, contacts.ClearY);
            var alongX = Min(clear, Min(stride / Abs(vx), contacts.ClearX));
            var alongZ = Min(clear, Min(stride / Abs(vz), contacts.ClearZ));
            var xFirst = Abs(vx) >= Abs(vz);
            if ((xFirst && Slide(body, vx, 0, alongX)) || Slide(body, 0, vz, alongZ) || (!xFirst && Slide(body, vx, 0, alongX))) return;
            Take(body, 0, 0, clear);
        }

        private bool Slide(in Body body, double vx, double vz, double seconds) =>
            (vx != 0 || vz != 0) && !Climbs(body, vx, vz, seconds) && Take(body, vx, vz, seconds);

        /// <summary>Makes this the leg, up to its first contact, unless it pushes on a box from the start.</summary>
        private bool Take(in Body body, double vx, double vz, double seconds)
        {
            var still = vx == 0 && vz == 0;
            var free = still ? seconds : contacts.Side(body, vx, vz, seconds, onBox);
            if (free == 0 && !still) return false;
            var inWorld = Min(Contacts.Leaves(body.X, vx, rules.MinX, rules.MaxX), Contacts.Leaves(body.Z, vz, rules.MinZ, rules.MaxZ));
            (legVx, legVz, legSeconds) = (vx, vz, Min(free, inWorld));
            return true;
        }

        private bool Climbs(in Body body, double vx, double vz, double seconds) =>
            slope.Active && slope.Forbids(body, vx * seconds, vz * seconds, body.Grounded ? body.Y : contacts.FlightHeight(body, seconds));

        private double Walk(ref Body body)
        {
            var seconds = onBox ? Min(legSeconds, contacts.Edge(body, legVx, legVz)) : legSeconds;
            PutWithinWorld(ref body, body.X + legVx * seconds, body.Z + legVz * seconds);
            // On a box the body keeps its height, and falls if it has walked off. On the ground it follows the ground.
            body.Y = Max(ground.HeightAt(body.X, body.Z), onBox ? body.Y : contacts.TopUnder(body));
            return seconds;
        }

        private double Fly(ref Body body)
        {
            var contact = contacts.TopOrBottom(body, legVx, legVz, legSeconds);
            var seconds = Min(contact, legSeconds);
            PutWithinWorld(ref body, body.X + legVx * seconds, body.Z + legVz * seconds);
            body.Y = contacts.FlightHeight(body, seconds);
            body.Vy -= rules.Gravity * seconds;
            if (double.IsFinite(contact)) (body.Y, body.Grounded, body.Vy) = (contacts.Level, body.Vy < 0 || (rules.Gravity > 0 && body.Vy == 0), 0);
            var height = ground.HeightAt(body.X, body.Z);
            if (body.Y < height) (body.Y, body.Grounded, body.Vy) = (height, rules.Gravity > 0 && body.Vy <= 0, Max(0, body.Vy));
            return seconds;
        }

        /// <summary>Drops a speed that pushes on the world's edge.</summary>
        private (double X, double Z) Inward(in Body body, (double X, double Z) velocity) =>
            (Inward(body.X, velocity.X, rules.MinX, rules.MaxX), Inward(body.Z, velocity.Z, rules.MinZ, rules.MaxZ));

        public static double Inward(double at, double speed, double min, double max) =>
            (speed > 0 && at >= max - Contacts.Touch) || (speed < 0 && at <= min + Contacts.Touch) ? 0 : speed;
    }
}
