namespace Ninegrid
{
    /// <summary>Reads the values that docs/fields.md specifies. They share nothing with the message.</summary>
    internal static class ValueReader
    {
        public const int MapKeyBytes = 256;

        public static Values ReadAll(ref ByteReader input, Field[] fields)
        {
            var values = new Values();
            foreach (var field in fields) values[field.Name] = Read(ref input, field);
            return values;
        }

        public static Value Read(ref ByteReader input, Field field) => field.Kind switch
        {
            Kind.U8 => (Value)input.U8(),
            Kind.I8 => (Value)(sbyte)input.U8(),
            Kind.U16 => (Value)input.Varint(ushort.MaxValue),
            Kind.U32 => (Value)input.Varint(uint.MaxValue),
            Kind.Ref => (Value)input.Varint(),
            Kind.I16 => (Value)input.Zigzag(ushort.MaxValue),
            Kind.I32 => (Value)input.Zigzag(uint.MaxValue),
            Kind.F32 => (Value)input.F32(),
            Kind.F64 => (Value)input.F64(),
            Kind.Bool => (Value)ReadBool(input.U8()),
            Kind.String => (Value)input.String(field.Max),
            Kind.Enum => (Value)field.Options[input.Varint(field.Options.Length - 1)],
            Kind.Vector => (Value)new Vec3(input.F64(), input.F64(), input.F64()),
            Kind.Quaternion => (Value)new Quat(input.F32(), input.F32(), input.F32(), input.F32()),
            Kind.Struct => (Value)ReadAll(ref input, field.Children),
            Kind.List when field.Optional => input.Varint(1) == 0 ? default : Read(ref input, field.Children[0]),
            Kind.List => ReadList(ref input, field),
            Kind.Map => ReadMap(ref input, field),
            _ => (Value)input.Blob(field.Max).ToArray(),
        };

        private static bool ReadBool(byte coded) => coded <= 1 ? coded == 1 : throw NinegridException.Malformed($"a bool is {coded}");

        private static Value ReadList(ref ByteReader input, Field field)
        {
            var list = new Value[input.Count(field.Max)];
            for (var index = 0; index < list.Length; index++) list[index] = Read(ref input, field.Children[0]);
            return list;
        }

        private static Value ReadMap(ref ByteReader input, Field field)
        {
            var map = new Values();
            for (var left = input.Count(field.Max); left > 0; left--)
            {
                if (!map.TryAdd(input.String(MapKeyBytes), Read(ref input, field.Children[0])))
                {
                    throw NinegridException.Malformed("a map has a key twice");
                }
            }
            return map;
        }
    }
}
