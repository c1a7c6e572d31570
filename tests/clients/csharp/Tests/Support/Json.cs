// Enough JSON for the golden files and the package's manifests, since netstandard2.1 has none.

using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text.RegularExpressions;

namespace Throng.Tests
{
    internal sealed class Json
    {
        // Null, a bool, a double, a string, a list or a dictionary.
        private readonly object? _value;

        private Json(object? value) => _value = value;

        public bool IsNull => _value == null;

        public double Number => (double)_value!;

        public string Text => (string)_value!;

        public List<Json> Items => (List<Json>)_value!;

        public Dictionary<string, Json> Fields => (Dictionary<string, Json>)_value!;

        public Json this[string key] => Fields[key];

        public Json this[int index] => Items[index];

        public static Json Parse(string text)
        {
            int at = 0;
            Json value = ParseValue(text, ref at);
            return text.Substring(at).Trim() == "" ? value : throw new FormatException($"text after the JSON at {at}");
        }

        public static Json Of(object? value) => value switch
        {
            Json json => json,
            null or bool or string => new Json(value),
            IDictionary map => new Json(map.Keys.Cast<object>().ToDictionary(key => key.ToString(), key => Of(map[key]))),
            IEnumerable items => new Json(items.Cast<object?>().Select(Of).ToList()),
            _ => new Json(Convert.ToDouble(value, CultureInfo.InvariantCulture)),
        };

        public static Json List(params object?[] items) => Of(items);

        public bool Has(string key) => Fields.ContainsKey(key);

        public bool IsNear(Json other, double tolerance) => (_value, other._value) switch
        {
            (double a, double b) => Math.Abs(a - b) <= tolerance,
            (List<Json> a, List<Json> b) => a.Count == b.Count && a.Zip(b, (x, y) => x.IsNear(y, tolerance)).All(same => same),
            (Dictionary<string, Json> a, Dictionary<string, Json> b) => a.Count == b.Count && a.All(pair => b.ContainsKey(pair.Key) && pair.Value.IsNear(b[pair.Key], tolerance)),
            _ => Equals(_value, other._value),
        };

        public override string ToString() => _value switch
        {
            null => "null",
            string text => $"\"{text}\"",
            List<Json> items => $"[{string.Join(",", items)}]",
            Dictionary<string, Json> fields => $"{{{string.Join(",", fields.Select(pair => $"\"{pair.Key}\":{pair.Value}"))}}}",
            _ => _value.ToString().ToLowerInvariant(),
        };

        private static Json ParseValue(string text, ref int at)
        {
            if (Take(text, ref at, '['))
            {
                var items = new List<Json>();
                while (HasMore(text, ref at, ']', items.Count)) items.Add(ParseValue(text, ref at));
                return new Json(items);
            }
            if (Take(text, ref at, '{'))
            {
                var fields = new Dictionary<string, Json>();
                while (HasMore(text, ref at, '}', fields.Count))
                {
                    string key = ParseValue(text, ref at).Text;
                    fields.Add(key, Take(text, ref at, ':') ? ParseValue(text, ref at) : throw new FormatException($"no colon at {at}"));
                }
                return new Json(fields);
            }
            int start = at;
            if (Take(text, ref at, '"'))
            {
                while (text[at] != '"') at += text[at] == '\\' ? 2 : 1;
                return new Json(Regex.Unescape(text[(start + 1)..at++]));
            }
            while (at < text.Length && ",]} \n".IndexOf(text[at]) < 0) at++;
            return new Json(text[start..at] switch { "null" => null, "true" => true, "false" => false, string number => double.Parse(number, CultureInfo.InvariantCulture) });
        }

        private static bool HasMore(string text, ref int at, char end, int count) =>
            !Take(text, ref at, end) && (count == 0 || Take(text, ref at, ',') ? true : throw new FormatException($"no comma at {at}"));

        private static bool Take(string text, ref int at, char wanted)
        {
            while (char.IsWhiteSpace(text[at])) at++;
            if (text[at] != wanted) return false;
            at++;
            return true;
        }
    }
}
