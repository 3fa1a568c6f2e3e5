/** The paths of tests and check scripts. A change to an existing one is what a reviewer must see first. */
export const TEST_OR_CHECK =
  /(^|\/)(tests?|specs?|__tests__|__snapshots__|e2e|testdata|\.ci|\.github\/workflows)\/|(^|[/_.-])(tests?|spec|checks?|conftest)[_.-][^/]*$|(Tests?|Spec)\.\w+$|(^|\/)(Makefile|justfile|pytest\.ini|tox\.ini|(jest|vitest|playwright|eslint)\.config\.\w+)$/;
