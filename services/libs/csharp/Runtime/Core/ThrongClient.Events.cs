// What a game hears from its client, always during a poll and in the order in which it happened.

#nullable enable

using System;

namespace Throng
{
    public sealed partial class ThrongClient
    {
        // How many of the waiting notices are of a connection that the game has dropped.
        private int _staleNotices;

        /// <summary>
        /// The player is in this zone now, or it has restarted. All that was in view has left first. The zone may be a copy
        /// of an instanced one, so pick its level by <see cref="ZoneName.Template"/>.
        /// </summary>
        public event Action<string>? Arrived;

        /// <summary>The server has put the player here. Go on from it.</summary>
        public event Action<Placement>? Placed;

        /// <summary>How the player may move from now on.</summary>
        public event Action<Mobility>? MobilityChanged;

        /// <summary>An entity has come into view, whole. The player's own does too. A burst is spread over several polls.</summary>
        public event Action<Entity>? EntityEntered;

        /// <summary>The slot with this index of an entity's public state was replaced.</summary>
        public event Action<Entity, uint>? SlotChanged;

        /// <summary>An entity has left the view. This is the last time that it can be read.</summary>
        public event Action<Entity>? EntityLeft;

        /// <summary>The drawn time has reached an effect. A burst is spread over several polls.</summary>
        public event EffectHandler? EffectReceived;

        /// <summary>A message from the game's rules to this player.</summary>
        public event MessageHandler? MessageReceived;

        /// <summary>A slot of the state that only this player sees was replaced.</summary>
        public event OwnStateHandler? OwnStateChanged;

        /// <summary>The player's party, whole, or null if the player is in none now.</summary>
        public event Action<Party?>? PartyChanged;

        /// <summary>Someone invites the player to a party.</summary>
        public event Action<Invitation>? Invited;

        /// <summary>A line on the local, party or zone channel.</summary>
        public event Action<ChatLine>? ChatReceived;

        /// <summary>Something on a topic that the rules have subscribed the player to.</summary>
        public event Action<TopicMessage>? TopicReceived;

        /// <summary>A game master's words to everyone. Show them with rich text off.</summary>
        public event Action<string>? Announced;

        /// <summary>The answer to a <see cref="Command"/>.</summary>
        public event Action<CommandReply>? Replied;

        /// <summary>The zone is full, and the login waits. Only with <see cref="Login.WaitInQueue"/>.</summary>
        public event Action<QueuePlace>? Queued;

        /// <summary>The logout takes this long. It is off if LOGOUT_INTERRUPTED is <see cref="Refused"/> meanwhile.</summary>
        public event Action<TimeSpan>? Leaving;

        /// <summary>Whether the account is a game master's, after a token's renewal or expiry.</summary>
        public event Action<bool>? RoleChanged;

        /// <summary>A move, an action, a command or a logout was refused. The connection goes on.</summary>
        public event Action<Refusal>? Refused;

        /// <summary>The connection broke, and the client is making a new one. The next placement or place in the queue means that it has.</summary>
        public event Action<Refusal>? Reconnecting;

        /// <summary>After <see cref="ReturnToLobby"/>: the character is saved, and everything has left the scene.</summary>
        public event Action? ReturnedToLobby;

        /// <summary>The connection has ended for good, or could not be made.</summary>
        public event Action<Refusal>? Disconnected;

        private void RaiseEvents()
        {
            // What handlers cause waits for the next poll, or one that acts on each refusal might never let this end.
            for (int count = Session.Notices.Count; count > 0; count--)
            {
                Notice notice = Session.Notices.Dequeue();
                bool isStale = _staleNotices > 0;
                if (isStale) _staleNotices--;
                try
                {
                    if (isStale || !TryAnswerRequest(notice)) Raise(notice, isStale);
                }
                finally
                {
                    Session.Release(notice);
                }
            }
        }

        private void Raise(in Notice notice, bool isStale)
        {
            switch (notice.Kind)
            {
                case NoticeKind.EntityEntered: EntityEntered?.Invoke(notice.Entity); break;
                case NoticeKind.SlotChanged: SlotChanged?.Invoke(notice.Entity, notice.Number); break;
                case NoticeKind.EntityLeft: EntityLeft?.Invoke(notice.Entity); break;
                case NoticeKind.Effect: EffectReceived?.Invoke(new Effect(notice)); break;
                case NoticeKind.Message: MessageReceived?.Invoke(Blob.BytesOf(notice.Data)); break;
                case NoticeKind.OwnState: OwnStateChanged?.Invoke(notice.Number, Blob.BytesOf(notice.Data)); break;
                case NoticeKind.Arrived: Arrived?.Invoke((string)notice.Value!); break;
                case NoticeKind.Placed: Placed?.Invoke((Placement)notice.Value!); break;
                case NoticeKind.Mobility: MobilityChanged?.Invoke(notice.Mobility); break;
                case NoticeKind.Party: PartyChanged?.Invoke((Party?)notice.Value); break;
                case NoticeKind.Invitation: Invited?.Invoke((Invitation)notice.Value!); break;
                case NoticeKind.Chat: ChatReceived?.Invoke((ChatLine)notice.Value!); break;
                case NoticeKind.Topic: TopicReceived?.Invoke((TopicMessage)notice.Value!); break;
                case NoticeKind.Announcement: Announced?.Invoke((string)notice.Value!); break;
                case NoticeKind.Reply: Replied?.Invoke((CommandReply)notice.Value!); break;
                case NoticeKind.Queued: Queued?.Invoke((QueuePlace)notice.Value!); break;
                case NoticeKind.Leaving: Leaving?.Invoke(TimeSpan.FromMilliseconds(notice.Number)); break;
                case NoticeKind.Role: RoleChanged?.Invoke(notice.Number != 0); break;
                case NoticeKind.Lobby: ReturnedToLobby?.Invoke(); break;
                case NoticeKind.Call: ((Action)notice.Value!)(); break;
                case NoticeKind.Refused:
                    var refusal = (Refusal)notice.Value!;
                    if (refusal.Code == RefusalCode.LogoutInterrupted) _connection?.LogoutInterrupted();
                    Refused?.Invoke(refusal);
                    break;
                case NoticeKind.Ended when !isStale:
                    ResumeOrEnd((Refusal)notice.Value!);
                    break;
            }
        }

        private void ResumeOrEnd(Refusal cause)
        {
            bool wasResuming = _connection!.IsResuming;
            PendingRequest? request = TakeRequest();
            if (_connection.TryResume(cause.Code, _nowMs()))
            {
                // In the world it can only be a renewal, whose token the next hello shows.
                request?.Succeed();
                if (!wasResuming) Reconnecting?.Invoke(cause);
                return;
            }
            _connection = null;
            try
            {
                Disconnected?.Invoke(cause);
            }
            finally
            {
                request?.Fail(cause);
            }
        }
    }
}
