using System;
using System.Collections.Generic;
using System.Net.Http;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Ninegrid
{
    /// <summary>HTTP for terrain. Implement it where there are no .NET sockets, as in WebGL.</summary>
    public interface IHttp
    {
        /// <summary>A POST of `json`, or a GET if that is null. The task fails unless the status is a success.</summary>
        Task<byte[]> Fetch(Uri address, string? json, CancellationToken cancel);
    }

    internal sealed class SystemHttp : IHttp
    {
        private const int MaxAnswerBytes = 32 << 20, QuotedBytes = 300, CallTimeoutMs = 30_000;
        private static readonly HttpClient Client = new HttpClient { MaxResponseContentBufferSize = MaxAnswerBytes };

        public async Task<byte[]> Fetch(Uri address, string? json, CancellationToken cancel)
        {
            using var request = new HttpRequestMessage(json == null ? HttpMethod.Get : HttpMethod.Post, address);
            if (json != null) request.Content = new StringContent(json, Encoding.UTF8, "application/json");
            using var response = await Client.SendAsync(request, cancel).ConfigureAwait(false);
            var body = await response.Content.ReadAsByteArrayAsync().ConfigureAwait(false);
            if (response.IsSuccessStatusCode) return body;
            throw new HttpRequestException($"HTTP {(int)response.StatusCode} {Encoding.UTF8.GetString(body, 0, Math.Min(body.Length, QuotedBytes))}");
        }

        public static async Task<(int Status, string Body)> Post(Uri address, IReadOnlyDictionary<string, string> headers, string json)
        {
            using var timeout = new CancellationTokenSource(CallTimeoutMs);
            using var request = new HttpRequestMessage(HttpMethod.Post, address) { Content = new StringContent(json, Encoding.UTF8, "application/json") };
            foreach (var (name, value) in headers) request.Headers.Add(name, value);
            using var response = await Client.SendAsync(request, timeout.Token).ConfigureAwait(false);
            return ((int)response.StatusCode, await response.Content.ReadAsStringAsync().ConfigureAwait(false));
        }
    }
}
