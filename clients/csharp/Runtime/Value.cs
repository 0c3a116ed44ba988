using System;
using System.Collections.Generic;
using System.Linq;

namespace Ninegrid
{
    /// <summary>Values by name: arguments, a reply, an event, a struct or a map.</summary>
    public sealed class Values : Dictionary<string, Value>
    {
    }

    /// <summary>
    /// One value of a field. It converts implicitly from what it can hold. Reading it as anything else throws
    /// <c>invalid_value</c>. Numbers and bools are held without allocating.
    /// </summary>
    public readonly struct Value : IEquatable<Value>
    {
        private static readonly object NumberMark = new object(), BoolMark = new object();
        private readonly object? held;
        private readonly double number;

        private Value(object? held, double number = 0) => (this.held, this.number) = (held, number);

        /// <summary>An optional field's null. An owner-only field is none too while the player does not own the entity.</summary>
        public bool IsNone => held == null;

        public bool IsNumber => held == NumberMark;
        public bool IsBool => held == BoolMark;
        public bool IsString => held is string;

        public double AsDouble => IsNumber ? number : throw Mismatch("a number");
        public float AsFloat => (float)AsDouble;
        public int AsInt => checked((int)AsDouble);

        /// <summary>Holds any <c>u32</c>, and the id in a <c>ref</c>.</summary>
        public long AsLong => checked((long)AsDouble);

        public bool AsBool => IsBool ? number != 0 : throw Mismatch("a bool");

        /// <summary>A string, or an enum's option.</summary>
        public string AsString => held as string ?? throw Mismatch("a string");

        public Vec3 AsVec3 =>
            held is Vec3 vector ? vector
            : HasOnly("xyz") ? new Vec3(this["x"].AsDouble, this["y"].AsDouble, this["z"].AsDouble)
            : throw Mismatch("a Vec3");

        public Quat AsQuat =>
            held is Quat rotation ? rotation
            : HasOnly("xyzw") ? new Quat(this["x"].AsFloat, this["y"].AsFloat, this["z"].AsFloat, this["w"].AsFloat)
            : throw Mismatch("a Quat");

        public ReadOnlyMemory<byte> AsBytes => held as byte[] ?? throw Mismatch("bytes");
        public IReadOnlyList<Value> AsList => held as Value[] ?? throw Mismatch("a list");

        /// <summary>A map, or a struct.</summary>
        public IReadOnlyDictionary<string, Value> AsMap => held as Values ?? throw Mismatch("a struct or map");

        internal object? Held => held;

        public Value this[string name] => AsMap[name];
        public Value this[int index] => AsList[index];

        public static implicit operator Value(double number) => new Value(NumberMark, number);
        public static implicit operator Value(bool flag) => new Value(BoolMark, flag ? 1 : 0);
        public static implicit operator Value(string? text) => new Value(text);
        public static implicit operator Value(Vec3 vector) => new Value(vector);
        public static implicit operator Value(Quat rotation) => new Value(rotation);
        public static implicit operator Value(byte[]? bytes) => new Value(bytes);
        public static implicit operator Value(Value[]? list) => new Value(list);
        public static implicit operator Value(Values? map) => new Value(map);

        public static bool operator ==(Value a, Value b) => a.Equals(b);
        public static bool operator !=(Value a, Value b) => !a.Equals(b);

        public bool Equals(Value other) => held == other.held ? number.Equals(other.number) : SameContent(held, other.held);

        public override bool Equals(object? other) => other is Value value && Equals(value);

        public override int GetHashCode() => held is string text ? text.GetHashCode() : number.GetHashCode();

        public override string ToString() => held as string ?? JsonWriter.Write(this);

        private static bool SameContent(object? first, object? second) => (first, second) switch
        {
            (string a, string b) => a == b,
            (Vec3 a, Vec3 b) => a.X == b.X && a.Y == b.Y && a.Z == b.Z,
            (Quat a, Quat b) => a.X == b.X && a.Y == b.Y && a.Z == b.Z && a.W == b.W,
            (byte[] a, byte[] b) => a.AsSpan().SequenceEqual(b),
            (Value[] a, Value[] b) => a.AsSpan().SequenceEqual(b),
            (Values a, Values b) => SameEntries(a, b),
            _ => false,
        };

        private static bool SameEntries(Values a, Values b) =>
            a.Count == b.Count && a.All(entry => b.TryGetValue(entry.Key, out var other) && other == entry.Value);

        /// <summary>In JSON, a vector or quaternion is an object of its axes.</summary>
        private bool HasOnly(string axes) => held is Values map && map.Count == axes.Length && axes.All(axis => map.ContainsKey(axis.ToString()));

        private NinegridException Mismatch(string wanted) =>
            NinegridException.Invalid($"Expected {wanted}, but the value is {JsonWriter.Write(this)}.");
    }
}
