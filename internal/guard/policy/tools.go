package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/internal/pack"
)

// A Declaration is what a policy says of a tool. It adds to what the tool's Go options say.
type Declaration struct {
	Kind           action.Kind
	Trusted, Fresh bool
	// Approval is why a person must approve each call, if one must.
	Approval string
	roles    []map[string]string
}

type declaredTools struct {
	glob string
	Declaration
}

// Declared returns all that the policy says of a tool. One that only tightens can't vouch for a tool.
func (p *Policy) Declared(tool string) (d Declaration) {
	for _, t := range p.tools {
		if pack.Glob(t.glob, tool) {
			d = Declaration{d.Kind | t.Kind, d.Trusted || t.Trusted, d.Fresh || t.Fresh, cmp.Or(t.Approval, d.Approval), append(d.roles, t.roles...)}
		} else if pack.Glob(t.glob, action.BareName(tool)) { // any server can choose that name, so it only adds caution
			d.Fresh, d.Approval = d.Fresh || t.Fresh, cmp.Or(d.Approval, t.Approval)
		}
	}
	for _, t := range p.tighter {
		stricter := t.Declared(tool)
		d.Fresh, d.Approval = d.Fresh || stricter.Fresh, cmp.Or(d.Approval, stricter.Approval)
	}
	return d
}

// Trusts reports whether all that a call reads comes from one of the trusted sources.
func (p *Policy) Trusts(c *Call) bool {
	return slices.ContainsFunc(p.trusted, func(r *rule) bool { return r.mayLift(c) && r.liftsWholeCall(c) })
}

// Tag gives arguments the roles that are declared for them, as a struct tag would.
func (d Declaration) Tag(fields []value.Field) {
	for _, roles := range d.roles {
		for i, f := range fields {
			fields[i].Tag = cmp.Or(roles[strings.ToLower(f.Name)], f.Tag)
		}
	}
}

type toolSpec struct {
	ReadOnly       bool              `yaml:"read_only"`
	Lookup         bool              `yaml:"lookup"`
	Outbound       bool              `yaml:"outbound"`
	Writes         bool              `yaml:"writes"`
	TrustedResults bool              `yaml:"trusted_results"`
	FreshPreflight bool              `yaml:"fresh_preflight"`
	NeedsApproval  string            `yaml:"needs_approval"`
	Args           map[string]string `yaml:"args"`
}

func (s toolSpec) compile(glob string) (declaredTools, error) {
	d := Declaration{Trusted: s.TrustedResults, Fresh: s.FreshPreflight, Approval: s.NeedsApproval}
	for kind, declared := range map[action.Kind]bool{action.LocalRead: s.ReadOnly, action.Lookup: s.Lookup, action.Outbound: s.Outbound, action.Write: s.Writes} {
		if declared {
			d.Kind |= kind
		}
	}
	switch strings.ToLower(s.NeedsApproval) {
	case "true", "yes":
		d.Approval = "this tool needs a person's approval"
	case "false", "no":
		d.Approval = ""
	}
	roles := map[string]string{}
	for name, role := range s.Args {
		if !slices.Contains([]string{"shell", "powershell", "sql", "url", "path", "code", "prose"}, role) {
			return declaredTools{}, fmt.Errorf("unknown role %q: use shell, powershell, sql, url, path, code or prose", role)
		}
		roles[strings.ToLower(name)] = role
	}
	if len(roles) > 0 {
		d.roles = append(d.roles, roles)
	}
	_, err := compileNames("tool", list{glob})
	switch {
	case strings.HasPrefix(glob, "!"):
		err = errors.New("a declaration takes no exceptions: name the tools that it is for")
	case (s.ReadOnly || s.Lookup) && d.Kind&(d.Kind-1) != 0:
		err = errors.New("read_only and lookup each say all that a tool does, so they combine with neither outbound, writes nor each other")
	}
	return declaredTools{glob, d}, err
}
