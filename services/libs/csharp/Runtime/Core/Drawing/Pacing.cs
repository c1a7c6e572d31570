// Hands out a burst of enters and effects over several frames, the most important first, since spawning all of them
// in one frame would freeze the game.

#nullable enable

using System;
using System.Collections.Generic;

namespace Throng
{
    internal sealed class Pacing
    {
        // A burst of up to this many is no burst. A larger one takes a frame for PerFrame of them, within the bounds.
        private const int AtOnce = 8;
        private const int PerFrame = 16;
        private const int FewestFrames = 4;
        private const int MostFrames = 10;

        // Urgent effects, living entities, other effects and inert entities.
        private readonly Queue<Change>[] _ranks = { new Queue<Change>(64), new Queue<Change>(64), new Queue<Change>(64), new Queue<Change>(64) };
        // How many go in this frame and in each coming one. Bursts that overlap add up.
        private readonly int[] _quotas = new int[MostFrames];
        private int _fresh;

        public void Add(in Change change)
        {
            int rank = change.Kind == ChangeKind.Effect ? (change.IsUrgent ? 0 : 2) : (change.IsInert ? 3 : 1);
            _ranks[rank].Enqueue(change);
            _fresh++;
        }

        public void BeginFrame()
        {
            Array.Copy(_quotas, 1, _quotas, 0, MostFrames - 1);
            _quotas[MostFrames - 1] = 0;
            int frames = _fresh <= AtOnce ? 1 : Math.Clamp((_fresh + PerFrame - 1) / PerFrame, FewestFrames, MostFrames);
            for (int frame = 0; frame < frames; frame++) _quotas[frame] += _fresh / frames + (frame < _fresh % frames ? 1 : 0);
            _fresh = 0;
        }

        /// <summary>The next of this frame's share.</summary>
        public bool TryTake(out Change change)
        {
            change = default;
            if (_quotas[0] == 0) return false;
            _quotas[0]--;
            foreach (Queue<Change> rank in _ranks)
            {
                if (rank.TryDequeue(out change)) return true;
            }
            return false;
        }

        public void Clear()
        {
            foreach (Queue<Change> rank in _ranks)
            {
                while (rank.Count > 0) rank.Dequeue().Data?.Release();
            }
            Array.Clear(_quotas, 0, MostFrames);
            _fresh = 0;
        }
    }
}
