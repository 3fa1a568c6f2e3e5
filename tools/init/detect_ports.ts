import { readdirSync } from "node:fs";
import { join } from "node:path";
import { ifPossible, readIfExists } from "../../src/system/files.ts";
import { isMapping, parseYaml } from "../../src/text/yaml.ts";

const COMPOSE = /^(docker-)?compose([.-]\w+)?\.ya?ml$/;
const SETTINGS = /^\.env(\.(local|test|development|example|sample))*$/;
const USUAL_PORTS: Record<string, number> = {
  postgres: 5432,
  postgresql: 5432,
  mysql: 3306,
  mariadb: 3306,
  redis: 6379,
  mongodb: 27017,
  amqp: 5672,
};
const LOCAL_URL = /\b([a-z]+)(?:\+\w+)?:\/\/(?:[^@\s/]*@)?(?:localhost|127\.0\.0\.1)(?::(\d+))?/g;

/** The ports of this machine that a project's tests likely need: its compose files' services, and its databases. */
export function detectPorts(root: string): number[] {
  const texts = (pattern: RegExp): string[] =>
    readdirSync(root).filter((name) => pattern.test(name)).map((name) =>
      ifPossible(() => readIfExists(join(root, name))) ?? ""
    );
  const ofDatabases = [...texts(SETTINGS).join("\n").replace(/^\s*#.*/gm, "").matchAll(LOCAL_URL)]
    .flatMap(([, scheme = "", port]) =>
      Object.hasOwn(USUAL_PORTS, scheme) ? [Number(port ?? USUAL_PORTS[scheme])] : []
    );
  return [...new Set([...texts(COMPOSE).flatMap(publishedPorts), ...ofDatabases])].filter((port) =>
    port > 0 && port < 65_536
  ).sort((a, b) => a - b);
}

/** Not those of a service that is built from the project: a build runs its own. */
function publishedPorts(text: string): number[] {
  const parsed = parseYaml(text);
  const services = "data" in parsed && isMapping(parsed.data.services) ? Object.values(parsed.data.services) : [];
  return services.flatMap((service) =>
    isMapping(service) && !service.build && Array.isArray(service.ports) ? service.ports : []
  ).map((port) => {
    const written = isMapping(port) ? `${port.published}:0` : String(port);
    return Number(/(\d+):\d+(\/tcp)?$/.exec(written.replace(/\$\{\w+:?-(\d+)\}/g, "$1"))?.[1]);
  });
}
