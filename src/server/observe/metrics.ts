import type { FastifyInstance } from "fastify";
import { collectDefaultMetrics, Registry } from "prom-client";
import { addShardMetrics, type MetricSources } from "./shard-metrics.js";

let processRegistry: Registry | undefined;

/** prom-client cannot stop its observers, so the servers of one process share one set. */
function processMetrics(): Registry {
  if (!processRegistry) {
    processRegistry = new Registry();
    // The default of 10 ms would wake the process a hundred times a second.
    collectDefaultMetrics({ register: processRegistry, eventLoopMonitoringPrecision: 100 });
  }
  return processRegistry;
}

export function registerMetrics(app: FastifyInstance, sources: () => MetricSources): void {
  const registry = Registry.merge([processMetrics()]);
  addShardMetrics(registry, sources);
  app.get("/metrics", { schema: { summary: "Prometheus metrics" } }, async (_request, reply) =>
    reply.type(registry.contentType).send(await registry.metrics()),
  );
}
