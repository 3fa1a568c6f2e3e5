import type { MilestoneOutline, PhaseOutline, SubtaskOutline } from "../tracker/new_milestone.ts";

/** A task as another tool wrote it. */
export interface SourceTask extends Omit<SubtaskOutline, "after"> {
  /** The tasks that it says it waits for; absent when it says nothing, and so follows the file's order. */
  needs?: SourceTask[];
  /** How its source names it, for messages. */
  label: string;
}

export interface SourcePhase extends Omit<PhaseOutline, "subtasks"> {
  tasks: SourceTask[];
}

export interface SourceMilestone extends Omit<MilestoneOutline, "phases" | "slug"> {
  slug: string;
  phases: SourcePhase[];
}

export interface SourcePlan {
  milestones: SourceMilestone[];
  /** Each thing in the source that the milestones don't carry, in a sentence. */
  leftOut: string[];
}

/** A file to import, and how to name it to a person. */
export interface SourceFile {
  path: string;
  shown: string;
  text: string;
}

/** What a reader makes of a file, before it is named. */
export interface ReadPlan {
  title: string;
  /** Where the file's name would make a poor one. */
  slug?: string;
  objective: string;
  criteria: string[];
  background: string;
  /** The files beside it that its tool gives an agent too, relative to its folder. */
  companions?: readonly string[];
  /** Empty when no task was recognised. */
  phases: SourcePhase[];
  leftOut: string[];
}
