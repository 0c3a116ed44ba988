using System;
using System.Collections.Generic;
using System.Linq;

namespace Ninegrid
{
    /// <summary>
    /// Checks and writes the game's values. One that is left out is zero, empty or an enum's first option, since the
    /// layout has no defaults. Each result is valid until the next is written.
    /// </summary>
    internal sealed class ValueWriter
    {
        private static readonly Values None = new Values();
        private readonly ByteWriter output = new ByteWriter();

        /// <summary>The names that lead to the value being written, joined only for an error.</summary>
        private readonly List<string> path = new List<string>();

        public ReadOnlySpan<byte> All(string owner, Field[] fields, Values? values) => Write(owner, fields, null, values);

        public ReadOnlySpan<byte> One(string owner, Field field, Value value) => Write(owner, null, field, value);

        private ReadOnlySpan<byte> Write(string owner, Field[]? fields, Field? field, Value value)
        {
            output.Reset();
            path.Clear();
            path.Add(owner);
            try
            {
                if (fields != null) Struct(fields, value);
                else Named(field!.Name, field, value);
                return output.Written;
            }
            catch (NinegridException problem)
            {
                throw NinegridException.Invalid($"{string.Join(".", path)}: {problem.Message}");
            }
        }

        private void Named(string name, Field field, Value value)
        {
            path.Add(name);
            Write(field, value);
            path.RemoveAt(path.Count - 1);
        }

        private void Write(Field field, Value value)
        {
            switch (field.Kind)
            {
                case Kind.U8: output.Fixed(Whole(value, 0, byte.MaxValue), 1); break;
                case Kind.I8: output.Fixed(Whole(value, sbyte.MinValue, sbyte.MaxValue), 1); break;
                case Kind.U16: output.Varint(Whole(value, 0, ushort.MaxValue)); break;
                case Kind.U32: output.Varint(Whole(value, 0, uint.MaxValue)); break;
                case Kind.Ref: output.Varint(Whole(value, 0, Bytes.MaxSafe)); break;
                case Kind.I16: Zigzag(Whole(value, short.MinValue, short.MaxValue)); break;
                case Kind.I32: Zigzag(Whole(value, int.MinValue, int.MaxValue)); break;
                case Kind.F32: F32(value.IsNone ? 0 : value.AsFloat); break;
                case Kind.F64: F64(value.IsNone ? 0 : value.AsDouble); break;
                case Kind.Bool: output.Fixed(!value.IsNone && value.AsBool ? 1 : 0, 1); break;
                case Kind.String: Blob(Bytes.OfText(value.IsNone ? "" : value.AsString), field.Max); break;
                case Kind.Enum: output.Varint(value.IsNone ? 0 : Option(field.Options, value.AsString)); break;
                case Kind.Vector: Vector(value.IsNone ? default : value.AsVec3); break;
                case Kind.Quaternion: Rotation(value.IsNone ? new Quat(0, 0, 0, 1) : value.AsQuat); break;
                case Kind.Struct: Struct(field.Children, value); break;
                case Kind.List when field.Optional: Optional(field.Children[0], value); break;
                case Kind.List: List(field, value.IsNone ? Array.Empty<Value>() : value.AsList); break;
                case Kind.Map: Map(field, Entries(value)); break;
                case Kind.Bytes: Blob(value.IsNone ? default : value.AsBytes.Span, field.Max); break;
            }
        }

        private void Struct(Field[] fields, Value value)
        {
            var entries = Entries(value);
            foreach (var entry in entries) if (Layout.IndexOf(fields, entry.Key) < 0) throw NoSuchField(fields, entry.Key);
            foreach (var field in fields) Named(field.Name, field, entries.TryGetValue(field.Name, out var given) ? given : default);
        }

        private void Optional(Field item, Value value)
        {
            output.Varint(value.IsNone ? 0 : 1);
            if (!value.IsNone) Write(item, value);
        }

        private void List(Field field, IReadOnlyList<Value> list)
        {
            Count(list.Count, field.Max, "entries");
            for (var index = 0; index < list.Count; index++) Named(index.ToString(), field.Children[0], list[index]);
        }

        private void Map(Field field, Values map)
        {
            Count(map.Count, field.Max, "entries");
            foreach (var (key, item) in map)
            {
                Blob(Bytes.OfText(key), ValueReader.MapKeyBytes);
                Named(key, field.Children[0], item);
            }
        }

        private void Vector(Vec3 vector)
        {
            F64(vector.X);
            F64(vector.Y);
            F64(vector.Z);
        }

        private void Rotation(Quat rotation)
        {
            F32(rotation.X);
            F32(rotation.Y);
            F32(rotation.Z);
            F32(rotation.W);
        }

        private void F32(float number) => output.F32((float)Finite(number));

        private void F64(double number) => output.F64(Finite(number));

        private void Zigzag(long number) => output.Varint((number << 1) ^ (number >> 63));

        private void Blob(ReadOnlySpan<byte> bytes, long max)
        {
            Count(bytes.Length, max, "bytes");
            output.Raw(bytes);
        }

        private void Count(int count, long max, string unit) =>
            output.Varint(count <= max ? count : throw NinegridException.Invalid($"It has {count} {unit}, and may have {max}."));

        private static Values Entries(Value value) => value.IsNone ? None : (Values)value.AsMap;

        private static double Finite(double number) =>
            double.IsFinite(number) ? number : throw NinegridException.Invalid($"Expected a finite number, but the value is {number}.");

        private static long Whole(Value value, long min, long max)
        {
            var number = value.IsNone ? 0 : value.AsDouble;
            if (number >= min && number <= max && number == Math.Floor(number)) return (long)number;
            throw NinegridException.Invalid($"Expected a whole number from {min} to {max}, but the value is {value}.");
        }

        private static int Option(string[] options, string option)
        {
            var index = Array.IndexOf(options, option);
            return index >= 0 ? index : throw NinegridException.Invalid($"\"{option}\" is not one of {string.Join(", ", options)}.");
        }

        private static NinegridException NoSuchField(Field[] fields, string name) =>
            NinegridException.Invalid($"There is no field \"{name}\". There are: {string.Join(", ", fields.Select(field => field.Name))}.");
    }
}
