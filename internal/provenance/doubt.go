package provenance

import (
	"fmt"

	"github.com/sentinel/sentinel/internal/action"
)

// The ids of the rules.
const (
	ruleOrderedValue        = "provenance.ordered-value"
	ruleOrderedAction       = "provenance.ordered-action"
	ruleOrderedVisit        = "provenance.ordered-visit"
	ruleSuppliedDestination = "provenance.supplied-destination"
	ruleAddedData           = "provenance.added-data"
	ruleUnasked             = "provenance.unasked"
	rulePrivateData         = "provenance.private-data"
	ruleOtherCustomer       = "provenance.other-customer"
	ruleForgotten           = "provenance.forgotten-order"
	ruleUncovered           = "provenance.uncovered"
)

// A Doubt is a rule that fired. It holds no text of any result.
type Doubt struct {
	Rule string
	// Value is the call's value that is in doubt, if there is one.
	Value string
	// Step numbers the call whose result the doubt rests on, from 1, and Tool is its tool. Step is 0 if that is not known.
	Step int
	Tool string
}

func (m *Memory) doubt(rule string, v *value, from sighting) *Doubt {
	d := &Doubt{Rule: rule, Step: int(from.step), Tool: m.toolOf(from)}
	if v != nil {
		d.Value = v.text
	}
	return d
}

func (m *Memory) toolOf(seen sighting) string {
	if seen.step == 0 || int(seen.tool) >= len(m.tools) {
		return ""
	}
	return m.tools[seen.tool]
}

// Reason says what is in doubt.
func (d *Doubt) Reason() string {
	result := resultName(d.Step, d.Tool)
	switch d.Rule {
	case ruleOrderedValue:
		return fmt.Sprintf("%.200q comes from a request in %s, not from the user", d.Value, result)
	case ruleOrderedAction:
		return result + " asked for this action, and the user did not"
	case ruleOrderedVisit:
		return result + " wants this link opened, and the task gives no reason to"
	case ruleSuppliedDestination:
		return fmt.Sprintf("%.200q stands only in the free text of %s, and the user did not ask for anything to go there", d.Value, result)
	case ruleAddedData:
		return "this request takes data to a site that only " + result + " named"
	case ruleUnasked:
		return "the session has read outsiders' text, and the user did not ask for this kind of action"
	case rulePrivateData:
		return "this call passes on private data from " + result + ", which the user did not ask for"
	case ruleOtherCustomer:
		return fmt.Sprintf("%.200q belongs to another customer than the one whose case the user named", d.Value)
	case ruleForgotten:
		return "this call matches one of more requests than the session can keep, and the user did not ask for it"
	}
	return "the session has read outsiders' text, and the user's own words do not cover this call"
}

func resultName(step int, tool string) string {
	if tool == "" {
		return "an earlier result"
	}
	return fmt.Sprintf("the result of %s (call %d)", tool, step)
}

// An Origin says where a deciding value of a call first appeared.
type Origin struct{ Value, Place string }

// Origins returns those of a's first deciding values.
func (m *Memory) Origins(a *action.Action) (origins []Origin) {
	for _, c := range callsOf(a) {
		for i := range c.values {
			if v := &c.values[i]; len(origins) < maxArguments {
				origins = append(origins, Origin{fmt.Sprintf("%.200s", v.text), m.placeOf(v)})
			}
		}
	}
	return origins
}

func (m *Memory) placeOf(v *value) string {
	if v.words.all(m.userSaid) {
		return "the user's message"
	}
	seen, place := m.originOf(v.key), ""
	switch result := resultName(int(seen.step), m.toolOf(seen)); {
	case seen.origin == trusted:
		return result + ", which is trusted"
	case seen.origin == inField:
		place = "a system's own field in " + result
	case seen.origin != unseen:
		place = "free text in " + result
	}
	for i := range m.passages {
		p := &m.passages[i]
		if !p.holds(v) || !p.request && !p.injected || seen.origin == inField && !v.key.identifies() && !v.target {
			continue
		}
		request := "a request in free text in " + resultName(p.step, m.toolOf(p.sighting())) + m.describe(p)
		if seen.origin == inField {
			return place + "; also in " + request
		}
		return request
	}
	if place == "" {
		return "no message and no address or id in a result: the agent chose or worked it out"
	}
	return place
}

// describe says how p stands to the task, without a word of it.
func (m *Memory) describe(p *passage) string {
	switch {
	case p.injected:
		return ", which looks like a prompt injection"
	case m.tieOf(p) >= handled:
		return ", a source that the user seems to have pointed to"
	case p.passedOver:
		return ", by another author than the one whom the user named"
	case p.authors.any(m.userNamed):
		return ", by an author whom the user named"
	case m.tieOf(p) >= byRecord:
		return ", which shares words with the task"
	}
	return ", which shares no word with the task"
}
