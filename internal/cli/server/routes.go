package server

import (
	_ "embed" // the OpenAPI file
	"net/http"

	"gopkg.in/yaml.v3"
)

// An audience is who may use a route.
type audience int

const (
	keyHolders  audience = iota
	agents               // those with the agent key too, which lifts nothing
	thisMachine          // and holders of either key elsewhere
	anyone
)

type route struct {
	method, path string
	audience     audience
	handler      http.Handler
}

// routes is the whole REST API. A test holds it to openapi.yaml.
func (s *Server) routes() []route {
	return []route{
		{"GET", "/openapi.json", anyone, endpoint(openAPI)},
		{"POST", "/sign-in", anyone, endpoint(s.signIn)},

		{"GET", "/health", thisMachine, endpoint(s.health)},
		{"GET", "/status", thisMachine, endpoint(s.status)},
		{"POST", "/review", thisMachine, endpoint(s.review)},

		{"POST", "/check", agents, patientEndpoint(s.check)},
		{"POST", "/inspect", agents, endpoint(s.inspect)},
		{"GET", "/sessions", keyHolders, endpoint(s.listSessions)},
		{"POST", "/sessions", agents, endpoint(s.startSession)},
		{"GET", "/sessions/{id}", keyHolders, endpoint(s.showSession)},
		{"POST", "/sessions/{id}/messages", agents, endpoint(s.addMessage)},
		{"POST", "/sessions/{id}/compromise", agents, endpoint(s.compromise)},
		{"GET", "/sessions/{id}/timeline", keyHolders, endpoint(s.timeline)},
		{"POST", "/sessions/{id}/close", agents, endpoint(s.closeSession)},
		{"POST", "/sessions/{id}/reset", keyHolders, endpoint(s.reset)},
		{"GET", "/approvals", keyHolders, endpoint(s.listApprovals)},
		{"GET", "/approvals/{id}", agents, endpoint(s.showApproval)},
		{"POST", "/approvals/{id}", keyHolders, endpoint(s.answer)},
		{"GET", "/grants", keyHolders, endpoint(s.listGrants)},
		{"POST", "/grants", keyHolders, endpoint(s.allow)},
		{"DELETE", "/grants/{id}", keyHolders, endpoint(s.revoke)},
		{"GET", "/decisions/{id}/grants", keyHolders, endpoint(s.previewGrants)},
		{"GET", "/quarantine", keyHolders, endpoint(s.listQuarantine)},
		{"DELETE", "/quarantine/{checksum}", keyHolders, endpoint(s.release)},

		{"GET", "/log", keyHolders, endpoint(s.legacyLog)},
		{"GET", "/decisions", keyHolders, endpoint(s.listDecisions)},
		{"GET", "/decisions/{id}", keyHolders, endpoint(s.showDecision)},
		{"GET", "/summary", keyHolders, endpoint(s.summary)},
		{"GET", "/stats", keyHolders, endpoint(s.stats)},

		{"GET", "/policy", keyHolders, endpoint(s.showPolicy)},
		{"PUT", "/policy", keyHolders, endpoint(s.savePolicy)},
		{"POST", "/policy/preview", keyHolders, endpoint(s.previewPolicy)},
		{"GET", "/policy/rules", keyHolders, endpoint(s.listRules)},
		{"GET", "/rules", keyHolders, endpoint(s.showPatterns)},
		{"POST", "/rules", keyHolders, endpoint(s.savePatterns)},

		{"GET", "/models/config", keyHolders, endpoint(s.showModelConfig)},
		{"POST", "/models/config", keyHolders, endpoint(s.saveModelConfig)},
		{"GET", "/models/local", keyHolders, endpoint(s.localModels)},
		{"GET", "/models/available", keyHolders, endpoint(s.availableModels)},
		{"POST", "/models/available", keyHolders, endpoint(s.availableModels)},
		{"POST", "/models/test", keyHolders, endpoint(s.testModel)},

		{"GET", "/mcp/servers", keyHolders, endpoint(s.listServers)},
		{"POST", "/mcp/servers", keyHolders, endpoint(s.addServer)},
		{"DELETE", "/mcp/servers/{name}", keyHolders, endpoint(s.removeServer)},

		{"GET", "/overview", keyHolders, endpoint(s.overview)},
		{"GET", "/active_review", keyHolders, endpoint(s.showActiveReview)},
		{"GET", "/preflight", keyHolders, endpoint(s.preflightHealth)},
		{"GET", "/setup", keyHolders, endpoint(s.setups)},
		{"GET", "/export", keyHolders, endpoint(s.export)},
		{"POST", "/pause", keyHolders, endpoint(s.pause)},
		{"POST", "/resume", keyHolders, endpoint(s.resume)},
		{"POST", "/shutdown", keyHolders, endpoint(s.shutdown)},
	}
}

//go:embed openapi.yaml
var openAPIFile []byte

func openAPI(*http.Request) (any, error) {
	var spec object
	err := yaml.Unmarshal(openAPIFile, &spec)
	return spec, err
}
