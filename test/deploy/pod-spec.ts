// The parts of Kubernetes' objects that the stand-in acts on.

interface Probe {
  httpGet?: { path: string; port: string };
  tcpSocket?: { port: string };
}

export interface Container {
  name: string;
  image: string;
  command?: string[];
  args?: string[];
  ports?: { name: string; containerPort: number }[];
  envFrom?: { configMapRef: { name: string } }[];
  env?: {
    name: string;
    value?: string;
    valueFrom?: { fieldRef?: { fieldPath: string }; secretKeyRef?: { name: string; key: string; optional?: boolean } };
  }[];
  volumeMounts?: { name: string; mountPath: string }[];
  readinessProbe?: Probe;
  lifecycle?: { preStop?: { sleep: { seconds: number } } };
}

export interface Pod {
  metadata: {
    name: string;
    uid: string;
    labels: Record<string, string>;
    deletionTimestamp?: string;
    deletionGracePeriodSeconds?: number;
  };
  spec: {
    initContainers?: Container[];
    containers: Container[];
    volumes?: { name: string; configMap?: { name: string }; secret?: { secretName: string } }[];
  };
}

export interface EndpointSlice {
  metadata: { labels: Record<string, string> };
  ports: { name: string; port: number }[] | null;
  endpoints: { addresses: string[]; hostname?: string; conditions: { ready: boolean } }[] | null;
}
