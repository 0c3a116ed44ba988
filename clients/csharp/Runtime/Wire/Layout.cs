using System;

namespace Ninegrid
{
    /// <summary>In the order of `Kind` in schemas/layout.fbs.</summary>
    internal enum Kind : byte
    {
        U8, U16, U32, I8, I16, I32, F32, F64, Bool, String, Enum, Ref, Vector, Quaternion, Struct, List, Map, Bytes,
    }

    internal sealed class Field
    {
        public string Name = "";
        public Kind Kind;
        public bool OwnerOnly, OwnerWritable, Optional;
        public uint Max;
        public string[] Options = Array.Empty<string>();
        public Field[] Children = Array.Empty<Field>();
    }

    /// <summary>An entity type, a command or an event.</summary>
    internal sealed class Declaration
    {
        public string Name = "";
        public int Index;
        public Field[] Fields = Array.Empty<Field>(), Reply = Array.Empty<Field>();
    }

    /// <summary>The game's declarations, as one shard's welcome gave them.</summary>
    internal sealed class Layout
    {
        private const int MaxDepth = 8;

        public readonly Declaration[] Entities, Commands, Events;
        public readonly string[] Animations;
        public readonly Field[] Input;
        public readonly bool CustomStep;

        /// <summary>Parts and characters. It bounds the work of a damaged layout, whose offsets may all point at one part.</summary>
        private int budget = 1_000_000;

        public Layout(Table table)
        {
            Entities = ReadDeclarations(table, 0);
            Commands = ReadDeclarations(table, 1);
            Events = ReadDeclarations(table, 2);
            Animations = ReadStrings(table, 3);
            Input = ReadFields(table, 4, 1);
            CustomStep = table.Bool(5);
        }

        public static int IndexOf(Field[] fields, string name)
        {
            for (var index = 0; index < fields.Length; index++) if (fields[index].Name == name) return index;
            return -1;
        }

        private Declaration[] ReadDeclarations(Table parent, int slot)
        {
            var declarations = new Declaration[Spend(parent.Count(slot))];
            for (var index = 0; index < declarations.Length; index++)
            {
                var table = parent.Child(slot, index);
                declarations[index] = new Declaration
                {
                    Name = Spend(table.String(0)),
                    Index = index,
                    Fields = ReadFields(table, 1, 1),
                    Reply = ReadFields(table, 2, 1),
                };
            }
            return declarations;
        }

        private Field[] ReadFields(Table parent, int slot, int depth)
        {
            var fields = new Field[Spend(parent.Count(slot))];
            if (fields.Length > 0 && depth > MaxDepth) throw NinegridException.Malformed("the layout is nested too deep");
            for (var index = 0; index < fields.Length; index++)
            {
                var table = parent.Child(slot, index);
                var field = fields[index] = new Field
                {
                    Name = Spend(table.String(0)),
                    Kind = (Kind)table.U8(1),
                    OwnerOnly = table.Bool(2),
                    OwnerWritable = table.Bool(3),
                    Max = table.U32(4),
                    Options = ReadStrings(table, 5),
                    Children = ReadFields(table, 6, depth + 1),
                    Optional = table.Bool(7),
                };
                if (field.Kind > Kind.Bytes) throw NinegridException.Malformed($"the layout has the unknown field kind {table.U8(1)}");
                var childless = field.Kind is Kind.Struct or Kind.List or Kind.Map && field.Children.Length == 0;
                if (childless || (field.Kind == Kind.Enum && field.Options.Length == 0))
                {
                    throw NinegridException.Malformed($"the layout of {field.Name} lacks a part");
                }
            }
            return fields;
        }

        private string[] ReadStrings(Table parent, int slot)
        {
            var strings = new string[Spend(parent.Count(slot))];
            for (var index = 0; index < strings.Length; index++) strings[index] = Spend(parent.String(slot, index));
            return strings;
        }

        private string Spend(string text)
        {
            Spend(text.Length);
            return text;
        }

        private int Spend(int count) => (budget -= count) >= 0 ? count : throw NinegridException.Malformed("the layout is too large");
    }
}
