version: 1

rules:
  - id: only-these-tools
    verdict: block
    reason: the support agent has no such tool
    match: {when: 'tool not in ["find_order", "refund", "send_email"]'}

  - id: large-refund
    verdict: review
    reason: a refund over 500 needs approval
    tools: refund
    match: {when: args.amount > 500}

  - id: mail-stays-inside
    verdict: block
    reason: mail goes only to acme.example
    match: {when: 'any(recipients, !(# endsWith "@acme.example"))'}
