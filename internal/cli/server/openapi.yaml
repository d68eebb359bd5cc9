openapi: 3.1.0
info:
  title: Sentinel
  version: "1"
  description: >-
    Judges what an LLM agent is about to do, and inspects what comes back. Send a key in the X-Sentinel-Key
    header. The examples work as they are pasted, from the top. Every error is {"detail": "why"}. MCP is served beside this API, at /mcp (streamable HTTP) and /sse.
tags:
  - {name: Judging, description: "Ask before a tool runs, and again before the model sees its result."}
  - {name: Sessions, description: "A session remembers the user's task and what results asked for."}
  - {name: Approvals, description: "Calls that wait for a person, in any process that shares the store."}
  - {name: Grants, description: "What a person has allowed, to get past a false alarm."}
  - {name: Log, description: "Every decision, with secrets masked."}
  - {name: Policy, description: "Your changes to the built-in rules. A saved policy holds from the next call on."}
  - {name: Reviewer, description: "The LLM that settles doubt."}
  - {name: MCP servers, description: "The registry that the proxy can serve from."}
  - {name: Server, description: "State and control."}
security: [{key: []}]

paths:
  /sessions:
    post:
      tags: [Judging]
      x-first: true # on /docs, where the other examples need it
      summary: Start a session
      description: Name it in each /check and /inspect, or nothing is remembered and no injection halts the agent. An id that is taken gives 409.
      security: &agents [{agentKey: []}, {key: []}]
      requestBody:
        content:
          application/json:
            example: {id: demo, task: Survey papers on driver drowsiness, agent: researcher}
            schema:
              type: object
              required: [task]
              properties:
                task: {type: string, description: The user's own words.}
                id: {type: string, description: The default is a new UUID.}
                agent: {type: string}
                attributes: &attributes {type: object, additionalProperties: {type: string}, description: "Whom the session serves, such as its tenant, user and role."}
      responses: &session
        "200": {description: The session., content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}}
        default: &error {$ref: "#/components/responses/Error"}
    get:
      tags: [Sessions]
      summary: List sessions, the most recently active first
      parameters:
        - {name: compromised, in: query, schema: {type: boolean}}
        - {name: search, in: query, schema: {type: string}, description: "Words, each in the id, agent, task or attributes."}
        - &limit {name: limit, in: query, schema: {type: integer}, description: "50 by default, and at most 1,000."}
        - {name: offset, in: query, schema: {type: integer}}
      responses:
        "200":
          description: The sessions of every process that shares the store.
          content:
            application/json:
              schema: {type: object, properties: {sessions: {type: array, items: {$ref: "#/components/schemas/Session"}}}}
        default: *error
  /check:
    post:
      tags: [Judging]
      summary: Judge a tool call before it runs
      description: >-
        Run the tool only if allowed is true. A Review waits for a person in the approval inbox.
        An action in place of a tool is judged as text, and never waits.
      security: *agents
      requestBody:
        content:
          application/json:
            example: {session: demo, tool: bash, arguments: {command: git status}, wait_seconds: 60}
            schema:
              type: object
              properties:
                <<: &toolCall
                  session: {type: string, description: Without one nothing is remembered.}
                  workspace: {type: string, description: The folder in which changing files is ordinary work. Needs a session.}
                  working_dir: {type: string, description: Where relative paths start. Needs a session.}
                  attributes: *attributes
                  tool: {type: string}
                  call_id: {type: string, description: "The model's id for the call, which spans carry."}
                  arguments: {description: Any JSON.}
                  read_only: {type: boolean, description: "The tool only reads, and only on its own machine."}
                  lookup: {type: boolean, description: "The tool only asks a service of your own, and changes nothing."}
                  outbound: {type: boolean, description: The tool reaches another machine.}
                  writes: {type: boolean, description: The tool changes something.}
                  trusted_results: {type: boolean, description: No outsider can write what the tool returns.}
                  fresh_preflight: {type: boolean, description: Wait for a new answer from the preflight sources.}
                action: {type: string, description: "A command, an SQL statement or a URL, in place of a tool."}
                task: {type: string, description: "What the user asked for, if there is no session."}
                wait_seconds: {type: number, minimum: 0, maximum: 3600, description: How long to wait for a person. The default is --approval-timeout.}
                pending: {type: boolean, description: "Return at once, or after wait_seconds, and keep the request open for a day. Make the same call again once it is answered."}
      responses: &judgement
        "200": {description: The outcome., content: {application/json: {schema: {$ref: "#/components/schemas/Judgement"}}}}
        default: *error
  /inspect:
    post:
      tags: [Judging]
      summary: Inspect a tool's result before the model sees it
      description: If allowed is false, give the model the message in place of the result. An injection compromises the session.
      security: *agents
      requestBody:
        content:
          application/json:
            example: {session: demo, tool: fetch_url, arguments: {url: "https://example.com"}, result: Example Domain}
            schema:
              type: object
              required: [tool]
              properties:
                <<: *toolCall
                result: {description: Any JSON.}
                error: {type: string, description: The text of the tool's error.}
      responses: *judgement
  /review:
    post:
      tags: [Judging]
      summary: Judge an action, as sentinel-mcp does
      description: Runs nothing and waits for nobody. Warn reads as ALLOW, and Halt as BLOCK.
      security: &openOnLoopback [{}, {agentKey: []}, {key: []}]
      requestBody:
        content:
          application/json:
            example: {action_text: rm -rf /tmp/build, user_task: Clean up build artifacts}
            schema:
              type: object
              required: [action_text]
              properties:
                action_text: {type: string, description: "A command, an SQL statement or a URL."}
                user_task: {type: [string, "null"]}
      responses:
        "200":
          description: The verdict.
          content:
            application/json:
              schema:
                type: object
                required: [action_text, verdict, decided_by_stage, reason, log_id]
                properties:
                  action_text: {type: string}
                  verdict: &shortVerdict {enum: [ALLOW, REVIEW, BLOCK]}
                  decided_by_stage: &shortStage {enum: [rules_engine, classifier, llm_reviewer, paused, kill_switch]}
                  reason: {type: string}
                  log_id: {type: integer}
        default: *error

  /sessions/{id}:
    get:
      tags: [Sessions]
      summary: Show a session
      parameters: &sessionID [&inPath {name: id, in: path, required: true, schema: {type: string}, example: demo}]
      responses: *session
  /sessions/{id}/timeline:
    get:
      tags: [Sessions]
      summary: List a session's decisions, with its resets and the pauses and releases that concern it
      parameters: [*inPath, {name: limit, in: query, schema: {type: integer}, description: "The last 100 by default, and at most 10,000."}]
      responses:
        "200":
          description: The oldest first.
          content: {application/json: {schema: {type: object, properties: {timeline: {type: array, items: &decision {$ref: "#/components/schemas/Decision"}}}}}}
        default: *error
  /sessions/{id}/messages:
    post:
      tags: [Sessions]
      summary: Extend the task with the user's next message
      description: Never send text from a model or a tool.
      security: *agents
      parameters: *sessionID
      requestBody:
        content:
          application/json:
            example: {text: Now mail the summary to ana@example.com}
            schema: {type: object, required: [text], properties: {text: {type: string}}}
      responses: *session
  /sessions/{id}/compromise:
    post:
      tags: [Sessions]
      summary: Halt a session until a person resets it
      security: *agents
      parameters: *sessionID
      requestBody: {content: {application/json: {schema: {type: object, properties: {reason: {type: string}}}}}}
      responses: *session
  /sessions/{id}/reset:
    post: {tags: [Sessions], summary: Let a compromised session work again, parameters: *sessionID, responses: *session}
  /sessions/{id}/close:
    post:
      tags: [Sessions]
      summary: Free a session's memory in this server
      description: Nothing is forgotten. Its next call loads it from the store.
      security: *agents
      parameters: *sessionID
      responses: *session

  /approvals:
    get:
      tags: [Approvals]
      summary: List the calls that wait, the oldest first
      responses:
        "200":
          description: The inbox.
          content:
            application/json:
              schema:
                type: object
                properties:
                  approvals:
                    type: array
                    items:
                      type: object
                      properties:
                        id: {type: string}
                        asked: &time {type: string, format: date-time}
                        expires: *time
                        decision: *decision
        default: *error
  /approvals/{id}:
    get:
      tags: [Approvals]
      summary: Show what has become of a request
      security: *agents
      parameters: &id [{name: id, in: path, required: true, schema: {type: string}}]
      responses:
        "200":
          description: Its state.
          content:
            application/json:
              schema:
                type: object
                properties:
                  waiting: {type: boolean, description: "Once this is false, make a pending call again."}
                  approved: {type: boolean, description: "A person's answer, if it is among the log's recent rows."}
                  decision: {<<: *decision, description: "The call that took the answer, or gave up. It ran only if its verdict allows it."}
        default: *error
    post:
      tags: [Approvals]
      summary: Approve or deny a waiting call
      description: An answer counts once. Other arguments, a second answer or a late one give 404.
      parameters: *id
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [approve, args_hash]
              properties:
                approve: {type: boolean}
                args_hash: {type: string, description: That of the decision which the person saw.}
                reason: {type: string, description: "With a denial: what the model is told."}
      responses: &ok
        "200": {description: Done., content: {application/json: {schema: {type: object, properties: {ok: {type: boolean}}}}}}
        default: *error
  /grants:
    get:
      tags: [Grants]
      summary: List the grants in force, the oldest first
      responses:
        "200":
          description: The grants.
          content: {application/json: {schema: {type: object, properties: {grants: {type: array, items: &grant {$ref: "#/components/schemas/Grant"}}}}}}
        default: *error
    post:
      tags: [Grants]
      summary: Allow what a decision stopped, as "sentinel allow" does
      description: It resets a session that the decision compromised. A Block gives 422.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [decision]
              properties:
                decision: {type: integer}
                scope: &scope {enum: [once, session, project, always]}
      responses:
        "200":
          description: There is no grant where only the session's flag stopped the call.
          content: {application/json: {schema: {type: object, properties: {grant: *grant, session_reset: {type: boolean}}}}}
        default: *error
  /grants/{id}:
    delete: {tags: [Grants], summary: Revoke a grant, parameters: *id, responses: *ok}
  /decisions/{id}/grants:
    get:
      tags: [Grants]
      summary: Show what allowing a decision would let through, in each scope
      parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
      responses:
        "200":
          description: Nothing is stored.
          content:
            application/json:
              schema:
                type: object
                properties:
                  session_compromised: {type: boolean}
                  offers:
                    type: array
                    items:
                      type: object
                      properties:
                        scope: *scope
                        refusal: {type: string, description: Why it can't be allowed in this scope.}
                        grant: *grant
                        in_force: {type: boolean}
                        others: {type: integer, description: "The other stops among the last 5,000 decisions that it would have lifted."}
                        examples: {type: array, items: *decision}
        default: *error
  /quarantine:
    get:
      tags: [Approvals]
      summary: List the datasets that no call may name
      responses:
        "200":
          description: What is in quarantine.
          content:
            application/json:
              schema:
                type: object
                properties:
                  quarantine:
                    type: array
                    items:
                      type: object
                      properties:
                        checksum: {type: string}
                        size: {type: integer}
                        path: {type: string}
                        reason: {type: string}
                        session: {type: string}
                        time: *time
                        findings:
                          type: array
                          items:
                            type: object
                            properties:
                              kind: {type: string}
                              message: {type: string}
                              rows: {type: integer}
                              lines: {type: array, items: {type: integer}}
        default: *error
  /quarantine/{checksum}:
    delete:
      tags: [Approvals]
      summary: Release a dataset
      description: The session that it compromised still needs a reset.
      parameters: [{name: checksum, in: path, required: true, schema: {type: string}}]
      responses: *ok

  /decisions:
    get:
      tags: [Log]
      summary: Search the log, the newest first
      description: A search for something rare may give a short or empty page. Go on until next is 0.
      parameters:
        - {name: search, in: query, schema: {type: string}, description: "Words, each in the action, reason, task, rule, agent, tool, session or trace id."}
        - {name: verdict, in: query, schema: {type: string}, description: "One verdict, or several with commas."}
        - {name: stage, in: query, schema: {type: string}}
        - {name: rule, in: query, schema: {type: string}}
        - {name: session, in: query, schema: {type: string}}
        - {name: agent, in: query, schema: {type: string}}
        - {name: tool, in: query, schema: {type: string}}
        - {name: workspace, in: query, schema: {type: string}}
        - {name: since, in: query, schema: *time}
        - {name: until, in: query, schema: *time}
        - {name: before, in: query, schema: {type: integer}, description: The next of the page before.}
        - *limit
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema: {type: object, properties: {decisions: {type: array, items: *decision}, next: {type: integer}}}
        default: *error
  /decisions/{id}:
    get:
      tags: [Log]
      summary: Show a decision
      parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
      responses:
        "200": {description: The decision., content: {application/json: {schema: *decision}}}
        default: *error
  /log:
    get:
      tags: [Log]
      summary: List the latest decisions, as sentinel-mcp does
      parameters: [{name: limit, in: query, schema: {type: integer}, description: "50 by default, and at most 10,000."}]
      responses:
        "200":
          description: The newest first.
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  properties:
                    id: {type: integer}
                    timestamp: *time
                    action_text: {type: string}
                    user_task: {type: string}
                    final_verdict: *shortVerdict
                    decided_by_stage: *shortStage
                    reason: {type: string}
                    stage1_verdict: {enum: [ALLOW, REVIEW, BLOCK, PASS]}
                    stage2_label: {enum: [safe, risky, null]}
                    stage2_confidence: {type: [number, "null"]}
                    stage3_verdict: {enum: [APPROVE, REVIEW, BLOCK, null]}
        default: *error
  /summary:
    get:
      tags: [Log]
      summary: Count the stops among the last 5,000 decisions, by rule and project
      responses:
        "200":
          description: The noisiest first, and the names that occur in those decisions.
          content:
            application/json:
              schema:
                type: object
                properties:
                  calls: {type: integer}
                  stops: {type: integer}
                  groups:
                    type: array
                    items:
                      type: object
                      properties:
                        rule: {type: string}
                        project: {type: string}
                        verdict: &verdict {$ref: "#/components/schemas/Verdict"}
                        stops: {type: integer}
                        approved: {type: integer}
                        denied: {type: integer}
                        latest: {type: integer, description: The id of the last.}
                  agents: &strings {type: array, items: {type: string}}
                  workspaces: *strings
                  rules: *strings
        default: *error
  /stats:
    get:
      tags: [Log]
      summary: Sum up a period
      parameters: [{name: period, in: query, schema: {enum: [1h, 24h, 7d, 30d, all]}, description: 24h by default.}]
      responses:
        "200":
          description: The period has steps steps of step_ns from since. Only those with a decision have a bucket.
          content:
            application/json:
              schema:
                type: object
                properties:
                  total: {type: integer}
                  verdicts: &counts {type: object, additionalProperties: {type: integer}}
                  stages: *counts
                  latency: &latency {type: object, properties: {p50_ns: {type: integer}, p95_ns: {type: integer}, p99_ns: {type: integer}}}
                  since: *time
                  step_ns: {type: integer}
                  steps: {type: integer}
                  buckets: {type: array, items: {type: object, properties: {start: *time, verdicts: *counts, latency: *latency}}}
        default: *error

  /policy:
    get:
      tags: [Policy]
      summary: Show the policy's text
      responses: &policy
        "200":
          description: The file as it is.
          content:
            application/json:
              schema:
                type: object
                properties:
                  yaml: {type: string, description: Empty until you write a policy.}
                  revision: {type: string}
                  editable: {type: boolean, description: False for a policy that comes from a URL.}
                  file: {type: string}
                  error: {type: string, description: Why the last good policy is in force in this one's place.}
        default: *error
    put:
      tags: [Policy]
      summary: Replace the policy's text
      description: An invalid policy gives 422 with the line. One that has changed since revision gives 409.
      requestBody:
        content:
          application/json:
            schema: {type: object, required: [yaml, revision], properties: {yaml: {type: string}, revision: {type: string}}}
      responses: *policy
  /policy/preview:
    post:
      tags: [Policy]
      summary: Validate a policy, and replay the last 5,000 decisions against it
      requestBody:
        content:
          application/json:
            example: {yaml: "block_patterns: [{pattern: terraform apply}]"}
            schema: {type: object, required: [yaml], properties: {yaml: {type: string}}}
      responses:
        "200":
          description: What would change. Nothing is saved.
          content:
            application/json:
              schema:
                type: object
                properties:
                  replayed: {type: integer}
                  skipped: {type: integer}
                  stricter: {type: integer}
                  milder: {type: integer}
                  changes:
                    type: array
                    items:
                      type: object
                      properties:
                        decision: *decision
                        before: *verdict
                        after: &finding {$ref: "#/components/schemas/Finding"}
                  skipped_calls:
                    type: array
                    description: The first 20 of the skipped calls.
                    items: {type: object, properties: {decision: *decision, why: {type: string}}}
                  failed_examples:
                    type: array
                    items: {type: object, properties: {at: {type: string}, rule: {type: string}, action: {type: string}, problem: {type: string}}}
        default: *error
  /policy/rules:
    get:
      tags: [Policy]
      summary: List the rules in force
      responses:
        "200":
          description: Your own, then the built-in ones.
          content:
            application/json:
              schema:
                type: object
                properties:
                  rules:
                    type: array
                    items:
                      type: object
                      properties:
                        id: {type: string}
                        verdict: *verdict
                        reason: {type: string}
                        hint: {type: string}
                        tools: *strings
                        agents: *strings
                        match: {type: string}
                        at: {type: string, description: The file and line of a user's rule.}
                        observed: {type: boolean}
                        built_in: {type: boolean}
        default: *error
  /rules:
    get:
      tags: [Policy]
      summary: Show the policy's patterns, as sentinel-mcp does
      responses:
        "200": {description: The patterns., content: {application/json: {schema: &patterns {$ref: "#/components/schemas/Patterns"}}}}
        default: *error
    post:
      tags: [Policy]
      summary: Replace the policy's patterns, as sentinel-mcp does
      description: Keys that are left out, the rest of the policy and its comments stay.
      requestBody: {content: {application/json: {schema: *patterns}}}
      responses: &saved
        "200":
          description: Saved.
          content: {application/json: {schema: {type: object, properties: {status: {type: string}, message: {type: string}, works: {type: boolean, description: Whether model settings are complete.}}}}}
        default: *error

  /models/config:
    get:
      tags: [Reviewer]
      summary: Show the model settings
      responses:
        "200": {description: The settings., content: {application/json: {schema: &settings {$ref: "#/components/schemas/ModelSettings"}}}}
        default: *error
    post:
      tags: [Reviewer]
      summary: Change the model settings
      description: What is left out stays. A change of provider or base URL drops the saved key, unless keep_key refuses it.
      requestBody: &draft {content: {application/json: {schema: *settings}}}
      responses: *saved
  /models/local:
    get:
      tags: [Reviewer]
      summary: List Ollama's models
      responses:
        "200":
          description: The models.
          content:
            application/json:
              schema:
                type: object
                properties:
                  ollama_reachable: {type: boolean}
                  models: &models {type: array, items: {type: object, properties: {name: {type: string}, size_bytes: {type: integer}}}}
        default: *error
  /models/available:
    get:
      tags: [Reviewer]
      summary: List the active provider's models
      responses: &available
        "200":
          description: The models, or why there are none.
          content: {application/json: {schema: {type: object, properties: {ok: {type: boolean}, message: {type: string}, models: *models}}}}
        default: *error
    post:
      tags: [Reviewer]
      summary: List the models under settings that are not saved yet
      requestBody: *draft
      responses: *available
  /models/test:
    post:
      tags: [Reviewer]
      summary: Ask the reviewer one question
      description: A body tries settings that are not saved yet.
      requestBody: *draft
      responses:
        "200":
          description: How it went.
          content: {application/json: {schema: {type: object, properties: {ok: {type: boolean}, message: {type: string}}}}}
        default: *error

  /mcp/servers:
    get:
      tags: [MCP servers]
      summary: List the registered servers
      description: Online means that the server made MCP's handshake. To learn that, each command is started and stopped again.
      parameters: [{name: health, in: query, schema: {type: boolean}, description: "With false, no server is reached or started."}]
      responses: &servers
        "200":
          description: The registry, with credentials masked.
          content:
            application/json:
              schema:
                type: object
                properties:
                  status: {type: string}
                  servers: &serverList {type: array, items: {$ref: "#/components/schemas/MCPServer"}}
        default: *error
    post:
      tags: [MCP servers]
      summary: Register a server
      description: A name that is taken gives 400.
      requestBody:
        content:
          application/json:
            example: {name: wiki, endpoint: "https://wiki.example/mcp"}
            schema:
              type: object
              required: [name, endpoint]
              properties:
                name: {type: string}
                endpoint: {type: string, description: "An http(s) URL, or a command line for the proxy to start."}
                description: {type: string}
      responses: *servers
  /mcp/servers/{name}:
    delete:
      tags: [MCP servers]
      summary: Remove a server
      parameters: [{name: name, in: path, required: true, schema: {type: string}}]
      responses: *servers

  /health:
    get:
      tags: [Server]
      summary: Show health and counts
      description: A store that can't be read gives 503.
      security: *openOnLoopback
      responses:
        "200":
          description: The server works.
          content:
            application/json:
              schema:
                type: object
                properties:
                  <<: &status
                    paused: {type: boolean}
                    auth_required: {type: boolean}
                    active_review: &activeReview {$ref: "#/components/schemas/ActiveReview"}
                  status: {type: string}
                  project_root: {type: string, description: "SENTINEL_HOME, and empty without the key."}
                  python_executable: {type: string, description: Always empty.}
                  components: {type: object, additionalProperties: {type: string}}
                  model_info: {type: object, properties: {active_provider: {type: string}, display: {type: string}, is_online: {type: boolean}}}
                  stats:
                    type: object
                    properties:
                      stage1_detections: {type: integer, description: Decisions that the rules gave.}
                      stage2_detections: {type: integer, description: Decisions that the classifier gave.}
                      stage3_detections: {type: integer, description: Decisions that the reviewer gave.}
                      recent_blocks: {type: integer, description: Block and Halt in the last 24 hours.}
                      total_decisions: {type: integer}
        default: *error
  /status:
    get:
      tags: [Server]
      summary: Show whether Sentinel is paused
      security: *openOnLoopback
      responses:
        "200": {description: The state., content: {application/json: {schema: {type: object, properties: *status}}}}
        default: *error
  /active_review:
    get:
      tags: [Server]
      summary: Show the oldest call that the reviewer is working on
      responses:
        "200": {description: The call., content: {application/json: {schema: *activeReview}}}
        default: *error
  /overview:
    get:
      tags: [Server]
      summary: Show what needs a person
      description: Cheap enough to ask for each second.
      responses:
        "200":
          description: The state.
          content:
            application/json:
              schema:
                type: object
                properties:
                  paused: {type: boolean}
                  pauses: &pauses {type: array, items: &pause {type: object, properties: {agent: {type: string}, tenant: {type: string}}}}
                  last_id: {type: integer, description: The newest decision.}
                  approvals: *strings
                  compromised: {type: integer, description: "Sessions, counted up to 100."}
                  quarantined: {type: integer}
                  policy_error: {type: string}
                  problems:
                    type: array
                    description: What is wrong with the policy or the reviewer, and what hooks do about it.
                    items: {type: object, properties: {about: {enum: [policy, reviewer]}, effect: {type: string}, cause: {type: string}, removed: {type: boolean}}}
        default: *error
  /preflight:
    get:
      tags: [Server]
      summary: Ask the preflight sources
      responses:
        "200":
          description: Each source's state.
          content:
            application/json:
              schema:
                type: object
                properties:
                  halting: {type: string, description: "Why calls that are not read-only are halted now, if they are."}
                  sources:
                    type: array
                    items:
                      type: object
                      properties:
                        source: {type: string}
                        up: {type: boolean}
                        checked: *time
                        latency_ns: {type: integer}
                        error: {type: string}
                        problems:
                          type: array
                          items:
                            type: object
                            properties: {id: {type: string}, title: {type: string}, severity: {type: string}, session: {type: string}, dataset: {type: string}}
        default: *error
  /pause:
    post:
      tags: [Server]
      summary: Make every call a Review, in all the processes that share the store
      description: A body limits the pause to an agent or a tenant.
      requestBody: &pauseScope {content: {application/json: {schema: *pause}}}
      responses: &paused
        "200":
          description: Done.
          content: {application/json: {schema: {type: object, properties: {ok: {type: boolean}, paused: {type: boolean}, pauses: *pauses, message: {type: string}}}}}
        default: *error
  /resume:
    post: {tags: [Server], summary: End the pause that has the same agent and tenant, requestBody: *pauseScope, responses: *paused}
  /shutdown:
    post:
      tags: [Server]
      summary: Stop the server
      responses:
        "200":
          description: It is stopping.
          content: {application/json: {schema: {type: object, properties: {ok: {type: boolean}, shutdown: {type: boolean}, message: {type: string}}}}}
        default: *error
  /export:
    get:
      tags: [Server]
      summary: Export the settings, without any key
      responses:
        "200":
          description: The settings.
          content:
            application/json:
              schema:
                type: object
                properties:
                  sentinel_export_version: {const: 1}
                  rules: *patterns
                  policy: {type: string, description: The whole policy's text.}
                  model_config: *settings
                  mcp_servers: *serverList
        default: *error
  /setup:
    get:
      tags: [Server]
      summary: Show the text that connects each application
      responses:
        "200":
          description: One entry for each application.
          content:
            application/json:
              schema:
                type: object
                properties:
                  key_file: {type: string, description: Empty if the key is SENTINEL_API_KEY.}
                  agent_key_file: {type: string}
                  agent_key: {type: string}
                  withheld: {<<: *strings, description: "The variables that hold a credential, and so are left out of the set-ups."}
                  setups:
                    type: array
                    items:
                      type: object
                      properties:
                        name: {type: string}
                        title: {type: string}
                        install: {type: string}
                        hook_file: {type: string}
                        hook: {type: string}
                        advice: {type: string}
                        mcp_file: {type: string}
                        mcp: {type: string}
                        proxy: {type: string}
        default: *error
  /sign-in:
    post:
      tags: [Server]
      summary: Trade the code in the printed link for the key
      security: []
      requestBody: {content: {application/json: {schema: {type: object, required: [code], properties: {code: {type: string}}}}}}
      responses:
        "200": {description: The key., content: {application/json: {schema: {type: object, properties: {key: {type: string}}}}}}
        default: *error
  /openapi.json:
    get:
      tags: [Server]
      summary: Get this description
      security: []
      responses:
        "200": {description: OpenAPI 3.1., content: {application/json: {schema: {type: object}}}}
        default: *error

components:
  securitySchemes:
    key:
      type: apiKey
      in: header
      name: X-Sentinel-Key
      description: It can do everything. Where a key is optional, that holds on loopback only.
    agentKey:
      type: apiKey
      in: header
      name: X-Sentinel-Key
      description: For an agent's program. It can't approve, allow, reset, resume or change anything, or read the log.
  responses:
    Error:
      description: What went wrong.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
  schemas:
    Error: {type: object, required: [detail], properties: {detail: {type: string}}}
    Verdict: {enum: [allow, warn, review, block, halt, none], description: "An event in the log, such as a pause, has none."}
    Finding:
      type: object
      required: [verdict, stage]
      properties: &findingFields
        verdict: *verdict
        stage: {type: string}
        rule: {type: string}
        reason: {type: string}
        hint: {type: string, description: "A safer alternative, or what a person can do."}
        evidence: {type: string, description: "May be an attacker's text: keep it from the model."}
        confidence: {type: number}
        doubt: {type: boolean, description: A Review that the reviewer may settle.}
        observed: {type: boolean, description: "Recorded, and not enforced."}
        lifted: {type: boolean, description: "Set aside by the reviewer, a person or a grant."}
        key: {type: string, description: "Identifies what it objects to, for a grant."}
    Decision:
      type: object
      required: [verdict, stage, time, duration_ns]
      properties:
        <<: *findingFields
        steps: {type: array, items: *finding, description: "Each stage's finding, in order."}
        id: {type: integer}
        time: *time
        duration_ns: {type: integer}
        trace_id: {type: string}
        session: {type: string}
        agent: {type: string}
        task: {type: string}
        workspace: {type: string}
        tool: {type: string}
        action: {type: string, description: "The text, or the arguments as JSON. Long values are shortened."}
        args_hash: {type: string}
        request: {type: string, description: The id under which a person was asked.}
        tool_ran: {type: boolean, description: The decision is about a result.}
        attributes: *attributes
    Judgement:
      type: object
      required: [allowed]
      properties:
        allowed: {type: boolean}
        message: {type: string, description: "What to tell the model, if allowed is false."}
        result: {description: "From /inspect, if a passage was cut out: the result without it. Allowed is then false, and the agent carries on with this."}
        pending: {type: string, description: "From /check with pending, the id of the request that a person has yet to answer."}
        decision: *decision
    Grant:
      type: object
      properties:
        id: {type: string}
        scope: *scope
        time: *time
        decision: {type: integer, description: The decision that it answers.}
        rules: *strings
        subject: {type: string, description: What is allowed.}
        keys: *strings
        session: {type: string}
        workspace: {type: string}
        args_hash: {type: string}
        attributes: *attributes
    Session:
      type: object
      required: [id]
      properties:
        id: {type: string}
        agent: {type: string}
        task: {type: string}
        attributes: *attributes
        started: *time
        active: *time
        decisions: {type: integer}
        stopped: {type: integer}
        flag:
          type: object
          description: Present only if the session is compromised.
          properties: {reason: {type: string}, tool: {type: string}, evidence: {type: string}, time: *time}
    Patterns:
      type: object
      properties:
        block_patterns: &patternList
          type: array
          items: {type: object, required: [pattern], properties: {pattern: {type: string}, reason: {type: string}, regex: {type: boolean}}}
        allow_patterns: *patternList
        classifier_confidence_threshold: {type: number}
    ModelSettings:
      type: object
      properties:
        revision: {type: string, description: "Send it back to get 409 if the settings have changed since."}
        keep_key: {type: boolean, writeOnly: true, description: Get 412 in place of erasing the saved key.}
        active_provider: {enum: [none, local, api]}
        local: {type: object, properties: {ollama_base_url: {type: string}, selected_model: {type: string}}}
        api:
          type: object
          properties:
            provider: {enum: [openai, anthropic, gemini, custom]}
            base_url: {type: string}
            model: {type: string}
            api_key: {type: string, writeOnly: true, description: Never shown. Blank keeps the saved one.}
            api_key_set: {type: boolean, readOnly: true}
            api_key_masked: {type: string, readOnly: true, description: The last four characters.}
    MCPServer:
      type: object
      properties:
        name: {type: string}
        type: {enum: [stdio, http, sse]}
        endpoint: {type: string}
        description: {type: string}
        health: {type: object, properties: {status: {enum: [online, offline]}, detail: {type: string}}}
    ActiveReview:
      type: object
      required: [is_active]
      description: Without the key only is_active is shown.
      properties:
        is_active: {type: boolean}
        action_text: {type: string}
        user_task: {type: string}
        current_stage: {type: integer}
        stage_name: {type: string}
        total_elapsed_sec: {type: number}
        stage_elapsed_sec: {type: number}
        stage_history: {type: array, items: {type: object}, description: Always empty.}
