roles:
  - name: Backend
    description: The server and its data
runner:
  humanCheckpointBetweenMilestones: true
  agent: { command: sh agent/scripted.sh }
  verify: [node --test --test-reporter=spec]
  protect: [agent]
  sandbox: false # its agent is the script above, and the demo must run without bubblewrap
