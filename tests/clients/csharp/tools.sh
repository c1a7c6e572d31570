# Sourced by the scripts here. Says where things are, and puts the tools that `install` fetched on PATH.
# shellcheck shell=bash

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$(cd "$here/../../.." && pwd)
package=$root/services/libs/csharp
out=${CARGO_TARGET_DIR:-$root/target}/csharp
[[ $out = /* ]] || out=$root/$out
tests_dll=$out/build/bin/Throng.Tests/release/Throng.Tests.dll

if [ -x "$out/tools/lib/dotnet/dotnet" ]; then
    export DOTNET_ROOT=$out/tools/lib/dotnet
    PATH=$DOTNET_ROOT:$PATH
fi
mono=mono
if [ -x "$out/tools/bin/mono" ]; then mono=$out/tools/bin/mono; fi

export ArtifactsPath=$out/build THRONG_ROOT=$root
export DOTNET_NOLOGO=1 DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1
export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=false
# Nothing may outlive a script, or leave files in /tmp when it is killed.
export MSBUILDDISABLENODEREUSE=1 UseSharedCompilation=false DOTNET_EnableDiagnostics=0
