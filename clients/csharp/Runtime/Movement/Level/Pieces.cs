using System;
using System.Collections.Generic;
using System.Threading.Tasks;

namespace Ninegrid
{
    /// <summary>A piece of a level, as a chunk lists it.</summary>
    internal readonly struct PieceEntry
    {
        private const int Size = 28;

        public readonly uint Number;
        public readonly Extent Box;

        private PieceEntry(ReadOnlySpan<byte> bytes)
        {
            Vec3 min = Pieces.PointAt(bytes, 0), max = Pieces.PointAt(bytes, 12);
            (Number, Box) = (Bytes.U32(bytes, 24), new Extent { MinX = min.X, MinY = min.Y, MinZ = min.Z, MaxX = max.X, MaxY = max.Y, MaxZ = max.Z });
        }

        public static PieceEntry[] ReadAll(ReadOnlySpan<byte> bytes)
        {
            var entries = new PieceEntry[bytes.Length / Size];
            for (var at = 0; at < entries.Length; at++) entries[at] = new PieceEntry(bytes.Slice(at * Size));
            return entries;
        }

        /// <summary>Metres from a body's feet. What is below counts as nearer, since a fall is faster than a walk.</summary>
        public double GapTo(in Body body) =>
            Math.Max(
                Math.Max(Math.Max(Box.MinX - body.X, body.X - Box.MaxX), Math.Max(Box.MinZ - body.Z, body.Z - Box.MaxZ)),
                Math.Max((Box.MinY - body.Y) / 2, (body.Y - Box.MaxY) / 3));
    }

    /// <summary>The pieces of one level that the client has fetched. They are kept across handoffs, rooms and visits to other zones.</summary>
    internal sealed class Pieces
    {
        private const int MaxPieces = 512, MaxAsking = 6, TriangleSize = 40;
        private const double AskAgainMs = 1000;

        private static readonly Comparison<(double Gap, PieceEntry Entry)> NearestFirst = (a, b) => a.Gap.CompareTo(b.Gap);

        public readonly string Level;
        private readonly Func<double> now;
        private readonly Func<string, Values, Task<Values>> call;
        private readonly Dictionary<uint, Piece> pieces = new Dictionary<uint, Piece>();
        private readonly List<Piece> asking = new List<Piece>();
        private long uses;

        public Pieces(string level, Func<double> now, Func<string, Values, Task<Values>> call) => (Level, this.now, this.call) = (level, now, call);

        public bool HasNews => asking.Exists(piece => piece.Reply!.IsCompleted);

        public static Vec3 PointAt(ReadOnlySpan<byte> bytes, int at) => new Vec3(Bytes.F32(bytes, at), Bytes.F32(bytes, at + 4), Bytes.F32(bytes, at + 8));

        public bool Has(in PieceEntry entry) => pieces.TryGetValue(entry.Number, out var piece) && !piece.Triangles.IsEmpty;

        /// <summary>Keeps these, and fetches the nearest few that are missing.</summary>
        public void Want(List<(double Gap, PieceEntry Entry)> wanted)
        {
            wanted.Sort(NearestFirst);
            for (var at = 0; at < Math.Min(wanted.Count, MaxPieces); at++)
            {
                var entry = wanted[at].Entry;
                if (!pieces.TryGetValue(entry.Number, out var piece)) pieces[entry.Number] = piece = new Piece { Entry = entry };
                piece.Use = ++uses;
                if (asking.Count >= MaxAsking || now() < piece.DueAt) continue;
                (piece.DueAt, piece.Reply) = (double.PositiveInfinity, call("$piece", new Values { ["level"] = Level, ["piece"] = entry.Number }));
                asking.Add(piece);
            }
            while (pieces.Count > MaxPieces) ForgetOldest();
        }

        public void TakeNews()
        {
            for (var at = asking.Count - 1; at >= 0; at--)
            {
                var (piece, reply) = (asking[at], asking[at].Reply!);
                if (!reply.IsCompleted) continue;
                if (reply.Exception == null) piece.Triangles = reply.Result.GetValueOrDefault("triangles").AsBytes;
                else piece.DueAt = now() + AskAgainMs;
                asking.RemoveAt(at);
            }
        }

        public void Gather(Faces faces, HashSet<uint> open)
        {
            foreach (var piece in pieces.Values)
            {
                if (!faces.Extent.Meets(piece.Entry.Box)) continue;
                for (var rest = piece.Triangles.Span; rest.Length >= TriangleSize; rest = rest.Slice(TriangleSize))
                {
                    if (!open.Contains(Bytes.U32(rest, 36))) faces.Offer(PointAt(rest, 0), PointAt(rest, 12), PointAt(rest, 24));
                }
            }
        }

        private void ForgetOldest()
        {
            Piece? oldest = null;
            foreach (var piece in pieces.Values) if (oldest == null || piece.Use < oldest.Use) oldest = piece;
            pieces.Remove(oldest!.Entry.Number);
        }

        private sealed class Piece
        {
            public PieceEntry Entry;
            public ReadOnlyMemory<byte> Triangles;
            public Task<Values>? Reply;
            public double DueAt = double.NegativeInfinity;
            public long Use;
        }
    }
}
