namespace Ninegrid.Tests;

/// <summary>A client whose sockets and clock are the test's.</summary>
sealed class Stage
{
    public readonly List<FedSocket> Sockets = new();
    public readonly NinegridClient Client;
    public double Now;

    public Stage()
    {
        var options = new ClientOptions { Name = "ada" };
        options.OpenSocket = _ =>
        {
            Sockets.Add(new FedSocket());
            return Sockets[^1];
        };
        Client = new NinegridClient("http://127.0.0.1", options, () => Now);
    }

    public void Feed(byte[] frame, int socket = 0)
    {
        Client.Poll();
        if (socket < Sockets.Count) Sockets[socket].Incoming.Enqueue(frame);
        Client.Poll();
    }

    public sealed class FedSocket : ISocket
    {
        public readonly Queue<ArraySegment<byte>> Incoming = new();
        public readonly byte[] Last = new byte[4096];
        public int SentCount, LastLength;

        public SocketState State => SocketState.Open;
        public string Error => null;

        public void Send(ReadOnlySpan<byte> message)
        {
            message.CopyTo(Last);
            LastLength = message.Length;
            SentCount++;
        }

        public bool TryReceive(out ArraySegment<byte> message) => Incoming.TryDequeue(out message);

        public void Dispose() { }
    }
}
