using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

namespace Ninegrid
{
    /// <summary>The ground and obstacles around the steered entities of one zone, so that the client's step matches the server's.</summary>
    internal sealed class Surroundings : IScenery
    {
        /// <summary>Chunks are fetched this many seconds of travel ahead.</summary>
        private const double AheadSeconds = 3;

        private const double AskAgainMs = 2000;
        private const int MaxPatches = 32;

        /// <summary>Metres within which a body must have every piece of a level, and the least and most that they are fetched ahead.</summary>
        private const double Near = 2, Nearest = 8, Farthest = 64;

        private readonly Func<double> now;
        private readonly Func<string, Values, Task<Values>> call;
        private readonly Welcome welcome;
        private readonly Physics physics;

        /// <summary>In order of use, oldest first.</summary>
        private readonly List<Patch> patches = new List<Patch>();

        private readonly List<(double Gap, PieceEntry Entry)> wanted = new List<(double, PieceEntry)>();
        private readonly Queue<(Value News, Pieces? Pieces)> levelNews = new Queue<(Value, Pieces?)>();
        private (Level Level, Physics Physics)? walking;
        private double guessedY;
        private bool guessing;

        public Surroundings(Func<double> now, Func<string, Values, Task<Values>> call, Welcome welcome)
        {
            (this.now, this.call, this.welcome) = (now, call, welcome);
            physics = new Physics(welcome.Rules, this);
        }

        public bool HasNews => levelNews.Count > 0 || walking?.Level.Pieces.HasNews == true || patches.Exists(patch => patch.Reply?.IsCompleted == true);

        /// <summary>Until its chunk has come, the ground is taken to be level at the body's feet. So is a level's floor, until its pieces have.</summary>
        public Physics PhysicsAt(in Body body)
        {
            guessedY = body.Y;
            guessing = walking != null && !HasPiecesNear(walking.Value.Level.Pieces, body);
            return walking == null || guessing ? physics : walking.Value.Physics;
        }

        /// <summary>A `$level` event, with the pieces of its level if it names one.</summary>
        public void Heard(Value news, Pieces? pieces) => levelNews.Enqueue((news, pieces));

        public double HeightAt(double x, double z) => (guessing ? null : Find(ColumnOf(x), RowOf(z)))?.Ground?.HeightAt(x, z) ?? guessedY;

        public void Gather(double x, double z, double reach, List<Box> into)
        {
            int left = ColumnOf(x - reach), right = ColumnOf(x + reach), near = RowOf(z - reach), far = RowOf(z + reach);
            foreach (var patch in patches)
            {
                if (patch.X < left || patch.X > right || patch.Z < near || patch.Z > far) continue;
                foreach (var box in patch.Boxes) if (box.Covers(x, z, reach) && walking?.Level.Open.Contains(box.Part) != true) into.Add(box);
            }
        }

        /// <summary>Fetches what is missing around a body; with `doubted`, also what is held, since the game may have changed it.</summary>
        public void Cover(in Body body, bool doubted)
        {
            var reach = Math.Min(welcome.ChunkSize, Math.Max(4, body.MaxSpeed * AheadSeconds));
            int left = ColumnOf(body.X - reach), near = RowOf(body.Z - reach);
            int columns = Math.Min(2, ColumnOf(body.X + reach) - left), rows = Math.Min(2, RowOf(body.Z + reach) - near);
            for (var column = 0; column <= columns; column++)
            {
                for (var row = 0; row <= rows; row++) Cover(left + column, near + row, doubted && walking == null);
            }
            if (patches.Count > MaxPatches) patches.RemoveRange(0, patches.Count - MaxPatches);
            if (walking != null) CoverPieces(walking.Value.Level.Pieces, body);
        }

        /// <summary>After a failure a later `Cover` asks again, and the server's corrections keep the body near the truth.</summary>
        public void TakeNews()
        {
            while (levelNews.TryDequeue(out var heard)) TakeLevel(heard.News, heard.Pieces);
            walking?.Level.Pieces.TakeNews();
            foreach (var patch in patches)
            {
                if (patch.Reply?.IsCompleted != true) continue;
                var reply = patch.Reply;
                patch.Reply = null;
                if (reply.Exception != null) continue;
                patch.Ground = new TerrainChunk(reply.Result.GetValueOrDefault("ground").AsBytes.Span);
                patch.Boxes = reply.Result.GetValueOrDefault("obstacles").AsList.Select(box => BoxOf(box.AsMap)).ToArray();
                if (reply.Result.TryGetValue("pieces", out var pieces)) patch.Pieces = PieceEntry.ReadAll(pieces.AsBytes.Span);
            }
        }

        private void TakeLevel(Value news, Pieces? pieces)
        {
            if (pieces != null && news["walking"] != walking?.Level.Walking)
            {
                var entered = new Level(news["walking"], pieces);
                walking = (entered, new Physics(welcome.Rules, this, entered));
                patches.Clear();
            }
            if (walking?.Level.Open is not HashSet<uint> open) return;
            if (pieces != null) open.Clear();
            foreach (var part in news["open"].AsList) open.Add((uint)part.AsDouble);
            foreach (var part in news["shut"].AsList) open.Remove((uint)part.AsDouble);
        }

        private bool HasPiecesNear(Pieces pieces, in Body body)
        {
            if (Find(ColumnOf(body.X), RowOf(body.Z)) is not { Ground: not null } patch) return false;
            foreach (var entry in patch.Pieces) if (entry.GapTo(body) < Near && !pieces.Has(entry)) return false;
            return true;
        }

        private void CoverPieces(Pieces pieces, in Body body)
        {
            var reach = Math.Min(Farthest, Math.Max(Nearest, body.MaxSpeed * AheadSeconds));
            wanted.Clear();
            foreach (var patch in patches)
            {
                foreach (var entry in patch.Pieces) if (entry.GapTo(body) < reach) wanted.Add((entry.GapTo(body), entry));
            }
            pieces.Want(wanted);
        }

        private void Cover(int x, int z, bool doubted)
        {
            var patch = Find(x, z) ?? new Patch { X = x, Z = z };
            patches.Remove(patch);
            patches.Add(patch);
            if (patch.Reply != null || now() - patch.AskedAt < AskAgainMs || (patch.Ground != null && !doubted)) return;
            patch.AskedAt = now();
            patch.Reply = call(walking == null ? "$surroundings" : "$scenery", new Values { ["x"] = x, ["z"] = z });
        }

        private Patch? Find(int x, int z)
        {
            for (var at = patches.Count - 1; at >= 0; at--) if (patches[at].X == x && patches[at].Z == z) return patches[at];
            return null;
        }

        private int ColumnOf(double x) => ChunkOf(x, welcome.Rules.MinX, welcome.Rules.MaxX);

        private int RowOf(double z) => ChunkOf(z, welcome.Rules.MinZ, welcome.Rules.MaxZ);

        private int ChunkOf(double metres, double min, double max) =>
            (int)Math.Min(Math.Ceiling(max / welcome.ChunkSize) - 1, Math.Floor(Math.Max(min, metres) / welcome.ChunkSize));

        private static Box BoxOf(IReadOnlyDictionary<string, Value> box)
        {
            double Side(string name) => box.GetValueOrDefault(name).AsDouble;
            return new Box
            {
                MinX = Side("minX"), Bottom = Side("minY"), MinZ = Side("minZ"),
                MaxX = Side("maxX"), Top = Side("maxY"), MaxZ = Side("maxZ"),
                Part = (uint)box.GetValueOrDefault("part", 0).AsDouble,
            };
        }

        private sealed class Patch
        {
            public int X, Z;
            public TerrainChunk? Ground;
            public Box[] Boxes = Array.Empty<Box>();
            public PieceEntry[] Pieces = Array.Empty<PieceEntry>();
            public Task<Values>? Reply;
            public double AskedAt = double.NegativeInfinity;
        }
    }
}
