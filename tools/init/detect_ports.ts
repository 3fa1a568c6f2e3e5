import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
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
  const ownNames = [basename(root), ...texts(/^package\.json$/).map(packageName)];
  const ofServices = texts(COMPOSE).flatMap((text) => publishedPorts(text, ownNames));
  return [...new Set([...ofServices, ...ofDatabases])].filter((port) => port > 0 && port < 65_536).sort((a, b) =>
    a - b
  );
}

function packageName(manifest: string): string {
  return basename(/"name"\s*:\s*"([^"]+)"/.exec(manifest)?.[1] ?? "");
}

/** Whether it is built from the project, or is the project's published image. An official image has no owner. */
function isOwn({ build, image }: Record<string, unknown>, ownNames: readonly string[]): boolean {
  const name = /\/([\w.-]+)(?:[:@][^/]*)?$/.exec(String(image))?.[1];
  return Boolean(build) || (name !== undefined && !Object.hasOwn(USUAL_PORTS, name) && ownNames.includes(name));
}

/** Not those of the project itself: a build runs its own, and needs the port for it. */
function publishedPorts(text: string, ownNames: readonly string[]): number[] {
  const parsed = parseYaml(text);
  const services = "data" in parsed && isMapping(parsed.data.services) ? Object.values(parsed.data.services) : [];
  return services.flatMap((service) =>
    isMapping(service) && !isOwn(service, ownNames) && Array.isArray(service.ports) ? service.ports : []
  ).map((port) => {
    const written = isMapping(port) ? `${port.published}:0` : String(port);
    return Number(/(\d+):\d+(\/tcp)?$/.exec(written.replace(/\$\{\w+:?-(\d+)\}/g, "$1"))?.[1]);
  });
}
