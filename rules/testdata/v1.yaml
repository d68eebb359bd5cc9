version: 1
disable: [git.forget, sql.*]
rules:
  - id: git.discard
    verdict: warn
    agents: [janitor]
  - id: no-push-to-main
    verdict: block
    reason: main changes only through a pull request
    hint: Push a branch, and open a pull request.
    tools: [Bash, "*"]
    match: {program: git, args: "push ** main|*:main"}
    examples:
      stop: [git push origin main, "sudo git -C app push origin HEAD:main"]
      pass: [git push origin topic]
  - id: dataset.scratch
    verdict: allow
    match: {path: /srv/scratch, access: [write, delete]}
  - {id: loop.prod, verdict: review, match: {host: "*.prod.example", contains: curl, regex: 'db\.'}}
  - {id: budget.mail, verdict: block, tools: send_*, examples: {stop: hello}}
classifier: {confidence: 0.8, warn_risk: 0.1, block_risk: 0.95}
block_patterns: [{pattern: make release, reason: releases go through CI}]
allow_patterns: [{pattern: '^frob (list|show)', regex: true}]
classifier_confidence_threshold: 0.75
