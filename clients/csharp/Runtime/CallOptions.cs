using System;
using System.Collections.Generic;
using System.Threading.Tasks;

namespace Ninegrid
{
    /// <summary>Posts JSON, and gives the answer whatever its status. The task fails only if there is none.</summary>
    public delegate Task<(int Status, string Body)> PostJson(Uri address, IReadOnlyDictionary<string, string> headers, string json);

    public sealed class CallOptions
    {
        /// <summary>A guest's name.</summary>
        public string Name { get; set; } = "";

        /// <summary>An account's login token, or <c>admin.token</c> for a backend.</summary>
        public string Token { get; set; } = "";

        /// <summary>Strings for the server's <c>authenticate</c> hook.</summary>
        public Dictionary<string, string> Params { get; } = new Dictionary<string, string>();

        /// <summary>Replace it where there are no .NET sockets, as in WebGL.</summary>
        public PostJson Post { get; set; } = SystemHttp.Post;
    }
}
