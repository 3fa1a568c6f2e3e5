import { useEffect, useState } from "preact/hooks";
import { searchOf } from "./api.ts";

export type Route = { view?: string; hito?: string; id?: string; page?: string | number; since?: string };

export function addressOf(route: Route): string {
  return `#/${searchOf(route)}`;
}

/** The page of a run's task, which is a subtask or the trial of a milestone's criteria. */
export function addressOfTask(task: string): string {
  const [hito, id] = [task.slice(0, task.lastIndexOf("/")), numberOf(task)];
  return addressOf(/^\d/.test(id) ? { hito, view: "subtask", id } : { hito, view: "review" });
}

export function numberOf(task: string): string {
  return task.slice(task.lastIndexOf("/") + 1);
}

export function useRoute(): Route {
  const read = (): Route => Object.fromEntries(new URLSearchParams(location.hash.slice(2)));
  const [route, setRoute] = useState(read);
  useEffect(() => {
    addEventListener("hashchange", () => setRoute(read()));
  }, []);
  return route;
}
