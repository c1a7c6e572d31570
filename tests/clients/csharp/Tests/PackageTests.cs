// The folder as a Unity package, and what the core promises of itself.

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text.RegularExpressions;

namespace Throng.Tests
{
    internal static class PackageTests
    {
        private static string Package => Path.Combine(Golden.Root, "services/libs/csharp");

        public static void Every_file_and_folder_has_a_meta_with_its_own_guid_and_no_meta_is_left_over()
        {
            string[] entries = Imported(Package).ToArray();
            var guids = new HashSet<string>();
            foreach (string asset in entries.Where(entry => !entry.EndsWith(".meta", StringComparison.Ordinal)))
            {
                Check.That(File.Exists($"{asset}.meta"), $"a .meta for {asset}; run tests/clients/csharp/add-metas");
                string meta = File.ReadAllText($"{asset}.meta");
                Match guid = Regex.Match(meta, "^fileFormatVersion: 2\nguid: ([0-9a-f]{32})\\b");
                Check.That(guid.Success && guids.Add(guid.Groups[1].Value), $"a guid of its own for {asset}");
                Check.Equal(Directory.Exists(asset), meta.Contains("folderAsset: yes"));
            }
            Check.That(guids.Count > 50 && entries.Length == 2 * guids.Count, "no .meta without its file");
        }

        public static void The_manifest_agrees_with_the_project_and_the_licences_with_the_repositorys()
        {
            Json manifest = Json.Parse(Read("package.json"));
            Check.Contains($"<Version>{manifest["version"].Text}</Version>", Read("Throng.Client.csproj"));
            Check.That(manifest["dependencies"].Fields.Keys.All(name => name.StartsWith("com.unity.modules.", StringComparison.Ordinal)), "only the engine's own modules");
            Check.That(manifest["samples"].Items.All(sample => Directory.Exists(Path.Combine(Package, sample["path"].Text))), "each sample's folder");
            foreach (string licence in new[] { "LICENSE-MIT", "LICENSE-APACHE" }) Check.That(Read(licence) == File.ReadAllText(Path.Combine(Golden.Root, licence)), licence);
        }

        public static void Every_script_is_in_an_assembly_whose_references_exist()
        {
            Dictionary<string, Json> assemblies = Files(".asmdef").ToDictionary(file => Path.GetDirectoryName(file) + "/", file => Json.Parse(File.ReadAllText(file)));
            foreach (string script in Files(".cs"))
            {
                Check.That(assemblies.Keys.Count(script.StartsWith) == 1, $"one assembly for {script}");
                // Unity reads no project file, and warns of each annotation without this.
                Check.That(!Regex.IsMatch(File.ReadAllText(script), @"\w\? \w") || File.ReadAllText(script).Contains("#nullable enable"), $"#nullable enable in {script}");
            }
            string[] names = assemblies.Values.Select(assembly => assembly["name"].Text).ToArray();
            Check.That(assemblies.Values.SelectMany(assembly => assembly["references"].Items).All(reference => names.Contains(reference.Text)), "references that exist");
            Check.Equal("true", assemblies[Path.Combine(Package, "Runtime/Core/")]["noEngineReferences"].ToString());
            Check.Equal("[\"Editor\"]", assemblies[Path.Combine(Package, "Editor/")]["includePlatforms"].ToString());
        }

        public static void The_core_needs_only_netstandard_and_no_reflection()
        {
            Check.Equal("netstandard", string.Join(" ", typeof(ThrongClient).Assembly.GetReferencedAssemblies().Select(assembly => assembly.Name)));
            foreach (string script in Files(".cs").Where(file => file.Contains("/Runtime/")))
            {
                Check.That(!Regex.IsMatch(File.ReadAllText(script), @"System\.Reflection|Activator\.|\.GetType\(|\bdynamic\b"), $"no reflection in {script}");
            }
        }

        public static void Each_refusal_code_is_the_protocols()
        {
            string protocol = File.ReadAllText(Path.Combine(Golden.Root, "docs/protocol.md"));
            foreach (RefusalCode code in (RefusalCode[])Enum.GetValues(typeof(RefusalCode)))
            {
                string row = $"| `{(uint)code:x8}` | `{Regex.Replace(code.ToString(), "(?<=.)[A-Z]", "_$0").ToUpperInvariant()}` |";
                Check.That(protocol.Contains(row), $"the row {row} in docs/protocol.md");
            }
        }

        private static string Read(string name) => File.ReadAllText(Path.Combine(Package, name));

        private static IEnumerable<string> Files(string extension) => Imported(Package).Where(entry => Path.GetExtension(entry) == extension);

        // Unity passes over what starts with a dot or ends with a tilde.
        private static IEnumerable<string> Imported(string folder) => Directory.GetFileSystemEntries(folder)
            .Where(entry => !Path.GetFileName(entry).StartsWith(".", StringComparison.Ordinal) && !entry.EndsWith("~", StringComparison.Ordinal))
            .SelectMany(entry => Directory.Exists(entry) ? Imported(entry).Prepend(entry) : new[] { entry });
    }
}
