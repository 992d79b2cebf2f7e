"""From a config to a summary: the plan, the runner, the store and the scoring."""
