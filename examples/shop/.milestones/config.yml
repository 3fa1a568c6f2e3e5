roles:
  - name: Backend
    description: The server and its data
runner:
  humanCheckpointBetweenMilestones: true
  agent: { command: sh agent/scripted.sh }
  verify: [node --test --test-reporter=spec]
  protect: [agent]
