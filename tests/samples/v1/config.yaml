version: 1
trunk: main
modules: [packages/*]
exempt: ["*.md", docs/]
session_hours: 6
bots: [dependabot]
wip_branches: [draft/*]
required_files: [README.md]
contracts:
  - when: ["*.sql"]
    update: [docs/]
rules:
  contracts: warning
  scope: off
maps:
  max_lines: 150
  max_tokens: 3000
