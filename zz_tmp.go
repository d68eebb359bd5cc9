package sentinel
import ("slices";"github.com/sentinel/sentinel/internal/action";"github.com/sentinel/sentinel/internal/text")
func (c *Call) source() text.Source {
	remote := func(op action.Operation) bool { return op.Traits&(action.Remote|action.Foreign) != 0 }
	local := !c.action.Kind.MaySend()
	if len(c.action.Commands) > 0 && !c.tool.kind.ReadOnly() {
		local = (c.tool.kind == 0 || local) && !slices.ContainsFunc(c.action.Operations, remote)
	}
	switch {
	case c.tool.trusted:
		return text.Trusted
	case local:
		return text.Local
	}
	return text.Outside
}
