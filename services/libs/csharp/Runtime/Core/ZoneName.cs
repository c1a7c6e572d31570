// Zones' names. A copy of an instanced zone is TEMPLATE#NUMBER, and a name in the world file has no "#".

#nullable enable

namespace Throng
{
    /// <summary>For the names in arrivals, parties and the lobby.</summary>
    public static class ZoneName
    {
        /// <summary>The world file's name for a zone or for a copy of one. Pick the level to load by it.</summary>
        public static string Template(string zone)
        {
            int mark = zone.IndexOf('#');
            return mark < 0 ? zone : zone.Substring(0, mark);
        }
    }
}
