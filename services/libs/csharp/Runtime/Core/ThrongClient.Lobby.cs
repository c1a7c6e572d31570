// What a client asks and awaits: the welcome, changes to the account's characters, and a token's renewal.

#nullable enable

using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

namespace Throng
{
    public sealed partial class ThrongClient
    {
        private PendingRequest? _request;

        /// <summary>The account's characters, as of the last answer.</summary>
        public IReadOnlyList<Character> Characters => Session.Characters;

        /// <summary>
        /// Connects, and opens the lobby. Like the client's other tasks, it completes during a <see cref="Poll"/>, fails
        /// with <see cref="ThrongException"/>, and must have completed before the next is started.
        /// </summary>
        public Task ConnectAsync(Login login)
        {
            RequireReady(ClientState.Disconnected);
            Session.Reopen();
            Session.LeaveWorld();
            var connection = new Connection(Session, login, _openTransport);
            connection.Open(_nowMs());
            _connection = connection;
            return Await(NoticeKind.Welcome, () => true);
        }

        /// <summary>Makes a character, in the lobby.</summary>
        /// <param name="name">2 to 24 letters and digits.</param>
        /// <param name="zone">One of the world's starting zones, instead of the first.</param>
        /// <param name="options">The game's own creation choices.</param>
        public Task<Character> CreateCharacterAsync(string name, string zone = "", ReadOnlySpan<byte> options = default)
        {
            RequireReady(ClientState.Lobby);
            _connection!.Send(_messages.Create(name, zone, options, PendingRequest.Number));
            IReadOnlyList<Character> before = Characters;
            return Await(NoticeKind.Characters, () =>
            {
                // Another connection of the account may have made one meanwhile.
                List<Character> added = Characters.Where(character => before.All(old => old.Id != character.Id)).ToList();
                return added.Find(character => character.Name == name.Trim())
                    ?? added.LastOrDefault()
                    ?? throw new ThrongException(Refusal.BadFrame("the new character is not listed"));
            });
        }

        /// <summary>Deletes a character, in the lobby.</summary>
        public Task DeleteCharacterAsync(ulong character)
        {
            RequireReady(ClientState.Lobby);
            _connection!.Send(_messages.Delete(character, PendingRequest.Number));
            return Await(NoticeKind.Characters, () => true);
        }

        /// <summary>
        /// Shows the server a fresh token of the same account, which keeps a game master's role from expiring, and makes it
        /// the <see cref="Login.Token"/>. A refused one changes nothing. If the server cannot be asked, because the
        /// connection is broken or lacks the capability "renewal", the token is only kept for reconnecting.
        /// </summary>
        public Task RenewTokenAsync(string token)
        {
            if (_connection == null) return Task.FromException(new ThrongException(Refusal.ConnectionLost("the client is not connected")));
            RequireReady(State);
            Login login = _connection.Login;
            ReadOnlySpan<byte> message = _messages.Token(token, PendingRequest.Number);
            if (State == ClientState.Reconnecting || !Capabilities.Contains("renewal"))
            {
                login.Token = token;
                return Task.CompletedTask;
            }
            _connection.Send(message);
            return Await(NoticeKind.Role, () => login.Token = token);
        }

        /// <summary>Enters the world from the lobby. <see cref="Arrived"/>, <see cref="Queued"/> or <see cref="Disconnected"/> follows.</summary>
        public void Enter(ulong character)
        {
            // A game renews its token on a timer, which must not make a player's click fail.
            if (State != ClientState.Lobby || _request?.Answer != NoticeKind.Role) RequireReady(ClientState.Lobby);
            _connection!.Enter(character, _intervalMs);
        }

        private void RequireReady(ClientState state)
        {
            if (State != state) throw new InvalidOperationException($"the client's state is {State}, and this needs {state}");
            if (_request != null) throw new InvalidOperationException("the last request has not been answered; await it first");
        }

        private Task<T> Await<T>(NoticeKind answer, Func<T> result)
        {
            _request = PendingRequest.Start(answer, _nowMs(), result, out Task<T> task);
            return task;
        }

        private PendingRequest? TakeRequest()
        {
            PendingRequest? request = _request;
            _request = null;
            return request;
        }

        /// <summary>Completes the request with a notice that answers it. Returns true for a refusal, which is then no event.</summary>
        private bool TryAnswerRequest(in Notice notice)
        {
            if (_request == null) return false;
            if (notice.Kind == _request.Answer) TakeRequest()!.Succeed();
            if (notice.Kind != NoticeKind.Refused) return false;
            var refusal = (Refusal)notice.Value!;
            // A server without "requests" repeats no number, and has no other refusals in the lobby.
            bool isAnswer = Capabilities.Contains("requests") ? refusal.Request == PendingRequest.Number : !Session.HasEntered && refusal.Request == 0;
            if (!isAnswer) return false;
            refusal.Request = 0;
            TakeRequest()!.Fail(refusal);
            return true;
        }

        private void CheckRequestDeadline()
        {
            if (_request != null && _nowMs() > _request.DeadlineMs) _connection?.Fail($"no answer within {PendingRequest.AnswerWithinMs / 1000} s");
        }
    }
}
