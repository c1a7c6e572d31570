// Enters the sample game as a guest, greets those nearby, and walks about until Ctrl+C.

using System;
using System.Diagnostics;
using System.Linq;
using System.Numerics;
using System.Threading;
using System.Threading.Tasks;
using Throng;

if (args.Length != 2 || !Uri.TryCreate(args[0], UriKind.Absolute, out Uri? address) || address.Scheme is not ("ws" or "wss"))
{
    Console.Error.WriteLine("Give a URL and a name, such as: ws://127.0.0.1:7700 Ada");
    return 2;
}

// These numbers are the sample game's, from sample.proto.
const uint PlayerKind = 0;
const uint AppearanceSlot = 0;
const int SayField = 8;

using var client = new ThrongClient();
MotionState? own = null;
bool wantsOut = false;
int exitCode = 1;
Console.CancelKeyPress += (_, press) =>
{
    // A second press ends the program at once.
    press.Cancel = !Volatile.Read(ref wantsOut);
    Volatile.Write(ref wantsOut, true);
};

client.Arrived += zone => Console.WriteLine($"Arrived in {zone}");
client.Placed += placement =>
{
    if (own == null) client.Act(new ProtoWriter().Begin(SayField).String(2, "Hello from C#").End().Written);
    own = placement.Motion;
};
client.EntityEntered += entity => Mention(entity, "is here");
client.EntityLeft += entity => Mention(entity, "has gone");
client.ChatReceived += line => Console.WriteLine($"{line.From}: {line.Text}");
client.Refused += refusal => Console.WriteLine($"Refused: {refusal}");
client.Reconnecting += cause => Console.WriteLine($"Reconnecting: {cause}");
client.Disconnected += cause =>
{
    Console.WriteLine($"Disconnected: {cause}");
    if (cause.Code == RefusalCode.LoggedOut) exitCode = 0;
};

Task entering = EnterAsync(args[0], args[1]);
var clock = Stopwatch.StartNew();
double lastSeconds = 0;
bool hasLoggedOut = false;
while (client.State != ClientState.Disconnected && !entering.IsFaulted)
{
    Thread.Sleep(16);
    double seconds = clock.Elapsed.TotalSeconds;
    own = own?.After((float)(seconds - lastSeconds), client.Gravity);
    client.Poll();
    if (own is MotionState motion)
    {
        // Every 3 s it turns, and says where it is.
        if ((int)(seconds / 3) != (int)(lastSeconds / 3))
        {
            motion.Heading = Random.Shared.Next(-180, 180);
            Console.WriteLine($"At {motion.Position:F1}, with {client.Scene.Count} in view");
        }
        (float sine, float cosine) = MathF.SinCos(motion.Heading * MathF.PI / 180);
        if (motion.Floor == null) motion.Velocity = new Vector3(sine, 0, cosine) * Math.Min(2, client.Mobility.Speed);
        client.Steer(motion);
        own = motion;
    }
    if (Volatile.Read(ref wantsOut) && !hasLoggedOut)
    {
        client.LogOut();
        hasLoggedOut = true;
    }
    lastSeconds = seconds;
}
if (entering.IsFaulted && client.State != ClientState.Disconnected) Console.WriteLine($"Refused: {entering.Exception!.GetBaseException().Message}");
return exitCode;

async Task EnterAsync(string url, string name)
{
    await client.ConnectAsync(new Login(url, $"guest:{name.ToLowerInvariant()}"));
    Character character = client.Characters.FirstOrDefault() ?? await client.CreateCharacterAsync(name);
    client.Enter(character.Id);
}

void Mention(Entity entity, string news)
{
    if (entity.Kind != PlayerKind || entity.Id == client.Me) return;
    var appearance = new ProtoReader(entity.Slot(AppearanceSlot));
    if (appearance.Next(1)) Console.WriteLine($"{appearance.AsString()} {news}");
}
