using System;

namespace Ninegrid
{
    /// <summary>The three world times of a client: the server's now, the inputs' (ahead of it), and the drawing's (behind it).</summary>
    internal sealed class Timing
    {
        public const double MaxJitterDelayMs = 500;
        private const int PingBurst = 4, PongsKept = 8;
        private const double PingEveryMs = 10_000;

        /// <summary>Further apart than this, two readings are of different clocks, and nothing is gained by easing between them.</summary>
        private const double JumpMs = 1000;

        /// <summary>A clock that is provably wrong by this much has stood still or jumped.</summary>
        private const double WrongMs = 200;

        /// <summary>A sudden gap this long raises a doubt about the clock, which is put to the server at most this often.</summary>
        private const double DoubtMs = 500;

        /// <summary>The server cuts back an input that is more than 500 ms early.</summary>
        private const double MaxEarlyMs = 400;

        private readonly Func<double> now;
        private readonly Link link;
        private readonly Window roundTrips = new Window(PongsKept);
        private readonly double[] offsets = new double[PongsKept];

        /// <summary>World time of arrival minus local time of sending. It needs no clock sync, and nor does `lateness`.</summary>
        private readonly Window reach = new Window(24);

        /// <summary>Local time of arrival minus world time of the tick.</summary>
        private readonly Window lateness = new Window(32);

        private EasedTime input = new EasedTime(), drawing = new EasedTime();
        private double offsetMs = double.NaN, latestLatenessMs = double.NaN, polledAt = double.NaN, pingedAt;
        private int tickMs, burst;
        private bool inDoubt;

        public Timing(Func<double> now, Link link) => (this.now, this.link) = (now, link);

        public double RttMs { get; private set; }

        public double Now => now() + offsetMs;

        /// <summary>The time that an input sent at `localMs` should bear, to arrive just before it is due.</summary>
        public double InputTime(double localMs)
        {
            var slackMs = Math.Min(25, 2 * RttMs);
            if (reach.Count == 0) return input.Read(localMs, offsetMs + RttMs / 2 + 2 * slackMs);
            double soonest = reach.Quantile(0), latest = reach.Quantile(0.95);
            return input.Read(localMs, Math.Min(latest + slackMs + (latest - soonest) / 2, soonest + MaxEarlyMs));
        }

        /// <summary>Far enough back that the tick after it has nearly always arrived.</summary>
        public double DrawTime(double localMs)
        {
            var soonest = lateness.Quantile(0);
            var jitterMs = Math.Min(MaxJitterDelayMs, 1.25 * (lateness.Quantile(0.95) - soonest));
            return drawing.Read(localMs, -(soonest + jitterMs + tickMs));
        }

        public void Welcomed(Welcome welcome, double? loginMs)
        {
            if (!(Math.Abs(welcome.ServerTime - Now) < JumpMs))
            {
                // Until the first pong. A login is a round trip and then some.
                RttMs = Math.Min(loginMs ?? RttMs, 300);
                StartOver(welcome.ServerTime + RttMs / 2 - now());
            }
            (tickMs, burst) = (welcome.TickMs, PingBurst);
            Ping();
        }

        public void Ponged(double clientTime, double serverTime)
        {
            var rttMs = Math.Max(0, now() - clientTime);
            var measuredMs = serverTime - clientTime - rttMs / 2;
            // However the round trip was split, the truth is within half of it.
            if (roundTrips.Count > 0 && Math.Abs(measuredMs - offsetMs) > rttMs / 2 + WrongMs)
            {
                StartOver(measuredMs);
                burst = PingBurst;
            }
            offsets[roundTrips.Add(rttMs)] = measuredMs;
            // The quickest round trip waited least in queues, so its two halves are the most alike.
            offsetMs = offsets[roundTrips.IndexOf(roundTrips.Quantile(0))];
            RttMs = roundTrips.Quantile(0.5);
            Arrived(clientTime, serverTime);
            if (--burst > 0) Ping();
        }

        /// <summary>A message sent at `localMs` reached the server at `worldMs`.</summary>
        public void Arrived(double localMs, double worldMs)
        {
            // Nothing arrives before it is sent, so that one was timed by the clock as it used to be.
            if (worldMs - localMs > offsetMs - JumpMs) reach.Add(worldMs - localMs);
        }

        public void Ticked(double timeMs)
        {
            var latenessMs = now() - timeMs;
            lateness.Add(latenessMs);
            // A frame from the future, or one that is suddenly late. Only a pong can tell the network's fault from the clock's.
            inDoubt |= timeMs - Now > WrongMs || latenessMs - latestLatenessMs > DoubtMs;
            latestLatenessMs = latenessMs;
        }

        public void Poll()
        {
            inDoubt |= Math.Abs(now() - polledAt) > DoubtMs;
            polledAt = now();
            if (Math.Abs(now() - pingedAt) >= (inDoubt ? DoubtMs : PingEveryMs)) Ping();
        }

        private void StartOver(double measuredMs)
        {
            offsetMs = measuredMs;
            roundTrips.Clear();
            reach.Clear();
            lateness.Clear();
            lateness.Add(RttMs / 2 - offsetMs);
            (input, drawing) = (new EasedTime(), new EasedTime());
        }

        private void Ping()
        {
            inDoubt = false;
            pingedAt = now();
            link.Send(link.Requests.Ping(pingedAt));
        }

        /// <summary>The latest few measurements.</summary>
        private sealed class Window
        {
            private readonly double[] values, sorted;
            private int next;

            public Window(int capacity) => (values, sorted) = (new double[capacity], new double[capacity]);

            public int Count { get; private set; }

            /// <summary>Returns where the value is kept.</summary>
            public int Add(double value)
            {
                var at = next;
                values[at] = value;
                next = (at + 1) % values.Length;
                Count = Math.Max(Count, at + 1);
                // An insertion sort, because Array.Sort allocates on Unity's runtimes.
                for (var index = 0; index < Count; index++)
                {
                    var place = index;
                    for (; place > 0 && sorted[place - 1] > values[index]; place--) sorted[place] = sorted[place - 1];
                    sorted[place] = values[index];
                }
                return at;
            }

            public void Clear() => Count = next = 0;

            public int IndexOf(double value) => Array.IndexOf(values, value, 0, Count);

            public double Quantile(double share) => sorted[(int)(share * (Count - 1) + 0.5)];
        }

        /// <summary>World time at an offset from the local clock. It meets a new offset by running up to a tenth fast or slow.</summary>
        private sealed class EasedTime
        {
            private double offsetMs = double.NaN, latestMs = double.NegativeInfinity;

            public double Read(double localMs, double targetMs)
            {
                var mostMs = Math.Max(0, localMs - latestMs) / 10;
                var errorMs = targetMs - offsetMs;
                latestMs = Math.Max(localMs, latestMs);
                offsetMs = Math.Abs(errorMs) < JumpMs ? offsetMs + Math.Clamp(errorMs, -mostMs, mostMs) : targetMs;
                return latestMs + offsetMs;
            }
        }
    }
}
