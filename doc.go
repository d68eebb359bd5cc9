// Package sentinel stands between an LLM agent and its tools.
//
// Most programs need two functions. [Gate] judges each call before the tool runs and inspects
// what it returns. [TraceTool] names the tool and gives each call an OpenTelemetry span.
//
//	fetch := sentinel.TraceTool("fetch_url", sentinel.Gate(fetchURL))
//
//	ctx, session := sentinel.NewSession(ctx, "Survey papers on driver drowsiness")
//	page, err := fetch(ctx, FetchArgs{URL: url})
//	if errors.Is(err, sentinel.ErrRefused) {
//		// err says why; session.Compromised() says whether the agent was attacked.
//	}
//
// That needs no configuration, file, network or key.
//
// # Sessions
//
// A [Session] remembers what the user asked for and where each value came from, so that a
// call which only an outsider wanted can be stopped. A likely injection is cut out of an
// outsider's text. An unmistakable one is withheld and marks the session compromised, which
// halts later calls until a person resets it ([WithPersonAtHand] asks that person instead).
// Without a session each call is judged on its own, and nothing is remembered.
//
// # Verdicts
//
// A call gets one of five verdicts: [Allow], [Warn], [Review], [Block] or [Halt]. Rules decide
// first, then a classifier, then an LLM reviewer if there is one and the classifier is unsure.
// Session guards and an observability preflight have their say too, and the most severe
// verdict wins. [New] makes a [Sentinel] with a policy, reviewer, approver or store of your own,
// [WithGuard] adds your own checks, and [Sentinel.Allow] gets a call past a false alarm.
//
// # Other ways in
//
// [Sentinel.Review] judges a command and runs nothing. [Check] and [Inspect] are the two halves
// of Gate, for frameworks that offer callbacks before and after a tool. [GateStream] is Gate for
// a tool that streams.
package sentinel
