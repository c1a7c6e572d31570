// The one request whose answer the game awaits.

#nullable enable

using System;
using System.Threading.Tasks;

namespace Throng
{
    internal sealed class PendingRequest
    {
        /// <summary>Tells the refusals of these requests from those of actions.</summary>
        public const uint Number = uint.MaxValue;
        public const double AnswerWithinMs = 30_000;

        private readonly Action _succeed;
        private readonly Action<Exception> _fail;

        private PendingRequest(NoticeKind answer, double nowMs, Action succeed, Action<Exception> fail)
        {
            Answer = answer;
            DeadlineMs = nowMs + AnswerWithinMs;
            _succeed = succeed;
            _fail = fail;
        }

        public NoticeKind Answer { get; }

        public double DeadlineMs { get; }

        /// <summary>The task's continuations run within the poll that completes it, and so on the game's thread.</summary>
        public static PendingRequest Start<T>(NoticeKind answer, double nowMs, Func<T> result, out Task<T> task)
        {
            var source = new TaskCompletionSource<T>();
            task = source.Task;
            return new PendingRequest(answer, nowMs, () => source.SetResult(result()), source.SetException);
        }

        public void Succeed()
        {
            try
            {
                _succeed();
            }
            catch (ThrongException fault)
            {
                _fail(fault);
            }
        }

        public void Fail(Refusal refusal) => _fail(new ThrongException(refusal));
    }
}
