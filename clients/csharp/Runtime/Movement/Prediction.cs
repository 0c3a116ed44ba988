using System;
using System.Collections.Generic;

namespace Ninegrid
{
    internal struct SentInput
    {
        public uint Sequence;
        public double TimeMs, SentAt;
        public MoveInput Input;
    }

    /// <summary>One steered body: the server's last word on it, and the inputs that the server had not applied by then.</summary>
    internal sealed class Prediction
    {
        private const int MaxPending = 256;

        /// <summary>Past the slowest heartbeat; a body is not run further than this beyond what the server has said.</summary>
        private const double MaxAheadMs = 3500;

        /// <summary>More than a move record's rounding.</summary>
        private const double AstrayMetres = 0.04;

        public readonly List<SentInput> Pending = new List<SentInput>(32);
        private readonly Surroundings surroundings;
        private readonly int tickMs;
        private Body known;
        private double knownMs;

        /// <summary>The input in force at `knownMs`.</summary>
        private MoveInput held;

        private bool pushed;
        private byte? epoch;
        private int leg;

        public Prediction(Surroundings surroundings, int tickMs) => (this.surroundings, this.tickMs) = (surroundings, tickMs);

        public bool HasBody => epoch != null;

        public void Sent(in SentInput input)
        {
            if (Pending.Count == MaxPending) Pending.RemoveAt(0);
            Pending.Add(input);
        }

        /// <summary>The server has none of the inputs sent so far.</summary>
        public void Restart()
        {
            held = default;
            Pending.Clear();
        }

        /// <summary>Returns whether the server placed the body.</summary>
        public bool Acked(in AckRecord ack, double timeMs)
        {
            var applied = 0;
            while (applied < Pending.Count && Pending[applied].Sequence <= ack.Sequence) held = Pending[applied++].Input;
            Pending.RemoveRange(0, applied);
            held.Jump = false;
            var placed = HasBody && ack.Epoch != epoch;
            if (placed) leg++;
            (known, knownMs, pushed, epoch) = (ack.Body, timeMs, ack.Pushed, ack.Epoch);
            return placed;
        }

        /// <summary>Brings the known body up to a tick. Without an ack, that tick applied no input.</summary>
        public void CatchUp(Entity entity, double timeMs)
        {
            var astray = false;
            if (timeMs > knownMs)
            {
                var followed = timeMs - knownMs <= MaxAheadMs;
                if (followed) known = Run(0, timeMs);
                knownMs = timeMs;
                // A record is exact on its own tick, so it shows up what this client did not know of, such as a new wall.
                Vec3 position = entity.Position, velocity = entity.Velocity;
                astray = entity.Motion.AtMs == timeMs && (known.Position - position).Length > AstrayMetres;
                if (astray || !followed)
                {
                    (known.X, known.Y, known.Z) = (position.X, position.Y, position.Z);
                    (known.Vx, known.Vy, known.Vz) = (velocity.X, velocity.Y, velocity.Z);
                }
            }
            surroundings.Cover(known, astray);
        }

        public Placement At(double timeMs)
        {
            var body = Run(Pending.Count, Math.Min(timeMs, knownMs + MaxAheadMs));
            return new Placement { Position = body.Position, Yaw = body.Yaw, Leg = leg };
        }

        /// <summary>Steps as the server will: in pieces cut at each tick and at each input's time, and nowhere else.</summary>
        private Body Run(int inputCount, double untilMs)
        {
            var (body, input, coasting, next) = (known, held, pushed, 0);
            var physics = surroundings.PhysicsAt(body);
            for (var atMs = knownMs; atMs < untilMs;)
            {
                for (; next < inputCount && Pending[next].TimeMs <= atMs; next++)
                {
                    var jump = input.Jump;
                    input = Pending[next].Input;
                    input.Jump |= jump;
                    coasting = false;
                }
                var endMs = Math.Min(untilMs, (Math.Floor(atMs / tickMs) + 1) * tickMs);
                if (next < inputCount) endMs = Math.Min(endMs, Pending[next].TimeMs);
                if (endMs <= atMs) break;
                if (coasting) physics.Advance(ref body, (endMs - atMs) / 1000);
                else physics.Walk(ref body, input, (endMs - atMs) / 1000);
                (input.Jump, atMs) = (false, endMs);
            }
            return body;
        }
    }
}
