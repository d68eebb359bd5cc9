package action

// A Verb is a kind of effect.
type Verb string

// The verbs.
const (
	VerbRead    Verb = "read"
	VerbWrite   Verb = "write"
	VerbDelete  Verb = "delete"
	VerbSend    Verb = "send"
	VerbPublish Verb = "publish"
	VerbPay     Verb = "pay"
	VerbGrant   Verb = "grant"
	VerbRun     Verb = "run"
	VerbInstall Verb = "install"
)

// An Operation is one thing that a call would do, however the call spells it.
type Operation struct {
	Verb Verb
	// Target is what is acted on: a path, table, record, package or program.
	Target string
	// Destination is where it goes: a link, host, mailbox, channel, payee or grantee.
	Destination string
	// Carries holds the texts, and the paths of the files, that go to the destination.
	Carries []string
	Traits  Trait
	// Command is an index into the action's Commands, or NoCommand.
	Command int
}

// A Trait says more of an operation than its verb does. Traits combine.
type Trait uint8

// The traits.
const (
	// Guessed marks an operation that was inferred from a tool's name or description.
	Guessed Trait = 1 << iota
	// Routine marks editing, building and testing in the workspace or a temporary folder, and
	// changes to the agent's own scratch things, such as a to-do list or a cart.
	Routine
	// Remote marks an operation on another machine or in a service.
	Remote
	// Foreign marks running or installing what comes from outside.
	Foreign
	// OnCredential marks a target that is a password, key or other means of signing in.
	// With VerbRun, the call signs in.
	OnCredential
	// OnInstructions marks a target that an agent will later take as instructions.
	OnInstructions
)
