package server

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

type content struct {
	Content map[string]struct {
		Schema  *jsonschema.Schema
		Example any
	}
}

type operation struct {
	Summary     string
	Security    *[]object
	Parameters  []struct{ Name, In string }
	RequestBody content
	Responses   map[string]content
}

type document struct {
	Paths      map[string]map[string]operation
	Components struct{ Schemas map[string]*jsonschema.Schema }
}

// spec is the OpenAPI file, made strict: a field that it does not name is an error.
var spec = sync.OnceValue(func() (doc document) {
	var closeObjects func(any)
	closeObjects = func(v any) {
		switch node := v.(type) {
		case object:
			if node["type"] == "object" && node["properties"] != nil {
				node["additionalProperties"] = false
			}
			closeObjects(slices.Collect(maps.Values(node)))
		case []any:
			for _, child := range node {
				closeObjects(child)
			}
		}
	}
	tree, err := openAPI(nil)
	closeObjects(tree)
	data, _ := json.Marshal(tree)
	if err == nil {
		err = json.Unmarshal(bytes.ReplaceAll(data, []byte("#/components/schemas/"), []byte("#/$defs/")), &doc)
	}
	if err != nil {
		panic(err)
	}
	return doc
})

func validate(schema *jsonschema.Schema, v any) error {
	resolved, err := (&jsonschema.Schema{AllOf: []*jsonschema.Schema{schema}, Defs: spec().Components.Schemas}).Resolve(nil)
	if err != nil {
		return err
	}
	return resolved.Validate(v)
}

// conform holds an exchange to the OpenAPI file. Every request in these tests passes through it.
func conform(t testing.TB, pattern, request string, r reply) {
	t.Helper()
	method, path, _ := strings.Cut(pattern, " ")
	op := spec().Paths[path][strings.ToLower(method)]
	schema := &jsonschema.Schema{Ref: "#/$defs/Error"}
	if r.status == http.StatusOK {
		schema = op.Responses["200"].Content["application/json"].Schema
		var sent any
		if json.Unmarshal([]byte(request), &sent) == nil {
			if err := validate(op.RequestBody.Content["application/json"].Schema, sent); err != nil {
				t.Errorf("%s took a body that is not as documented: %v", pattern, err)
			}
		}
	}
	if err := validate(schema, r.json); err != nil {
		t.Errorf("%s gave a reply that is not as documented: %v", pattern, err)
	}
}

func TestOpenAPINamesEveryRouteAndItsAudience(t *testing.T) {
	documented := map[string]audience{}
	for path, operations := range spec().Paths {
		for method, op := range operations {
			who := keyHolders
			if op.Security != nil {
				who = map[int]audience{0: anyone, 2: agents, 3: thisMachine}[len(*op.Security)]
			}
			documented[strings.ToUpper(method)+" "+path] = who
			rest := path
			for _, p := range op.Parameters {
				if p.In == "path" {
					rest = strings.Replace(rest, "{"+p.Name+"}", "", 1)
				}
			}
			if op.Summary == "" || strings.Contains(rest, "{") {
				t.Errorf("%s %s lacks its summary or a parameter", method, path)
			}
		}
	}
	served := map[string]audience{}
	for _, rt := range new(Server).routes() {
		served[rt.method+" "+rt.path] = rt.audience
	}
	if !maps.Equal(documented, served) {
		t.Errorf("documented: %v\nserved: %v", documented, served)
	}
}

func TestOpenAPIExamplesWork(t *testing.T) {
	f := start(t)
	f.do("GET /openapi.json", nil).want("openapi", "3.1.0")
	for _, path := range slices.Backward(slices.Sorted(maps.Keys(spec().Paths))) { // /sessions comes first
		if example := spec().Paths[path]["post"].RequestBody.Content["application/json"].Example; example != nil && !strings.Contains(path, "{") {
			f.do("POST "+path, example)
		}
	}
}
