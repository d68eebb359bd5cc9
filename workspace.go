package sentinel

// WithDiskAccess lets Sentinel look at this machine's files and at git's state, for tools that run
// here. It then judges the scripts that a command would run, follows symbolic links, and asks before
// a deletion or a discard exactly when work would be lost. It writes nothing, and starts no program
// but git.
func WithDiskAccess() Option { return func(c *config) { c.diskAccess = true } }
