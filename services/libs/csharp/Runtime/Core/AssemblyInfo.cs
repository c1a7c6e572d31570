// The tests drive the parts that have no I/O directly.

#nullable enable

using System.Runtime.CompilerServices;

[assembly: InternalsVisibleTo("Throng.Tests")]
