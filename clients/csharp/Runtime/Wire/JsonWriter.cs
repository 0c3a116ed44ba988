using System;
using System.Globalization;
using System.Linq;

namespace Ninegrid
{
    internal static class JsonWriter
    {
        public static string Write(Value value) => Write(value, base64: false);

        /// <summary>A call takes bytes as base64. People read them better as numbers.</summary>
        public static string Write(Value value, bool base64) => value.Held switch
        {
            null => "null",
            string text => $"\"{string.Concat(text.Select(Escape))}\"",
            Value[] list => $"[{string.Join(",", list.Select(item => Write(item, base64)))}]",
            Values map => "{" + string.Join(",", map.Select(entry => $"{Write(entry.Key)}:{Write(entry.Value, base64)}")) + "}",
            byte[] bytes => base64 ? Write(Convert.ToBase64String(bytes)) : $"[{string.Join(",", bytes)}]",
            Vec3 point => Write(new Values { ["x"] = point.X, ["y"] = point.Y, ["z"] = point.Z }),
            Quat turn => Write(new Values { ["x"] = turn.X, ["y"] = turn.Y, ["z"] = turn.Z, ["w"] = turn.W }),
            _ when value.IsBool => value.AsBool ? "true" : "false",
            // Unity's runtimes print only 15 digits unless asked, and an id may have 16.
            _ => value.AsDouble.ToString("R", CultureInfo.InvariantCulture),
        };

        private static string Escape(char unit) => unit is < ' ' or '"' or '\\' ? $"\\u{(int)unit:x4}" : unit.ToString();
    }
}
