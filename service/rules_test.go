package service

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/q3mvd/mvd/internal/route"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// A letter for each caller: a game server, a bot, a reader, a referee, an admin, one with
// no token where reading is public, one with none, and one with a revoked token.
const everyone = "sbrfapnx"

// wantMethods says who may make each gRPC call, and gives its JSON route.
var wantMethods = map[string]struct{ who, route string }{
	"StreamFrames":      {"sa", ""},
	"StartMatch":        {"ba", "POST /v1/matches"},
	"StopMatch":         {"ba", "POST /v1/matches/{matchId}:stop"},
	"UpdateMatch":       {"ba", "PATCH /v1/matches/{matchId}"},
	"GetMatch":          {"sbrfap", "GET /v1/matches/{matchId}"},
	"ListMatches":       {"brfap", "GET /v1/matches"},
	"WatchMatches":      {"brfap", "GET /v1/matches:watch"},
	"FollowMatch":       {"brfap", "GET /v1/matches/{matchId}:follow"},
	"CreateTicket":      {"brfap", "POST /v1/matches/{matchId}/tickets"},
	"DownloadRecording": {"brfap", ""},
	"ListServers":       {"bfa", "GET /v1/servers"},
	"DeleteMatch":       {"a", "DELETE /v1/matches/{matchId}"},
	"ImportMatch":       {"a", ""},
	"ApplyRetention":    {"a", "POST /v1/matches:applyRetention"},
	"CreateToken":       {"a", "POST /v1/tokens"},
	"ListTokens":        {"a", "GET /v1/tokens"},
	"RevokeToken":       {"a", "POST /v1/tokens/{tokenId}:revoke"},
	"CreateLink":        {"brfa", "POST /v1/matches/{matchId}/links"},
	"ListLinks":         {"brfa", "GET /v1/matches/{matchId}/links"},
	"RevokeLink":        {"brfa", "POST /v1/links/{linkId}:revoke"},

	"GetTotals":   {"brfap", "GET /v1/totals"},
	"DownloadZip": {"brfap", ""},
	"ListNames":   {"bfa", "GET /v1/names"},
	"MergeNames":  {"a", "POST /v1/names:merge"},
	"SplitName":   {"a", "POST /v1/names:split"},

	"Check": {everyone, ""}, "List": {everyone, ""}, "Watch": {everyone, ""}, "ServerReflectionInfo": {everyone, ""},
}

// wantRoutes says who may use each of the other routes.
var wantRoutes = map[string]string{
	routeDownload: "brfap",
	routeLink:     everyone,
	routeLoad:     everyone,
	routeOpenAPI:  everyone,
	routeHealth:   everyone,
	routeReady:    everyone,
	routeMetrics:  "brfa",
	routePprof:    "a",
	route.Overlay: everyone, routeScoreboard: "brfap",
	routeStats: "brfap",

	routeZip: "brfap", routeTotalsCSV: "brfap",

	route.Home: everyone, route.Match: everyone, route.Servers: everyone, route.Totals: everyone, route.Assets: everyone,
	routeWhoAmI: everyone, routeSignIn: everyone, routeSignOut: everyone,
	route.Live: "brfap", route.Overview: "brfap", route.Runs: "brfap", route.Run: "brfap",
	routeWatched: "brfap", route.LiveRun: "brfap",
}

// TestEveryCallWithEveryRole takes its calls from the servers themselves, so a
// new one fails until the tables above have it.
func TestEveryCallWithEveryRole(t *testing.T) {
	t.Parallel()
	closed := startNode(t, func(s *setup) { s.Pprof = true })
	public := startNode(t, func(s *setup) { s.Pprof, s.Public = true, true })
	admin, links := closed.admin(), map[*node]string{}
	for _, a := range []*user{admin, public.admin()} {
		links[a.node] = a.importOld("old", nil).GetDownloadUrl()
	}
	users := map[rune]*user{
		's': admin.invite(mvdv1.Role_ROLE_SERVER), 'b': admin.invite(mvdv1.Role_ROLE_BOT), 'r': admin.invite(mvdv1.Role_ROLE_READER),
		'f': admin.invite(mvdv1.Role_ROLE_REFEREE), 'a': admin, 'p': public.as(""), 'n': closed.as(""), 'x': admin.invite(mvdv1.Role_ROLE_ADMIN),
	}
	admin.revoke(users['x'])

	check := func(letter rune, call, who string, got codes.Code) {
		t.Helper()
		want := codes.OK
		if !strings.ContainsRune(who, letter) {
			if want = codes.PermissionDenied; strings.ContainsRune("pnx", letter) {
				want = codes.Unauthenticated
			}
		}
		if got == codes.InvalidArgument || got == codes.NotFound { // let in, with a request that names nothing
			got = codes.OK
		}
		if who == "" || got != want {
			t.Errorf("%s by %c: got %v, want %v (for %q)", call, letter, got, want, who)
		}
	}
	routes := jsonRoutes(t)
	for route := range closed.routes() {
		routes[route] = wantRoutes[route]
	}
	for letter, u := range users {
		for service, info := range closed.grpcServer(health.NewServer()).GetServiceInfo() {
			for _, m := range info.Methods {
				check(letter, m.Name, wantMethods[m.Name].who, tryMethod(t, u, "/"+service+"/"+m.Name))
			}
		}
		for route, who := range routes {
			method, target, _ := strings.Cut(route, " ")
			if route == routeLink {
				target = links[u.node]
			}
			check(letter, route, who, tryRoute(t, u, method, target))
		}
	}
	for _, u := range users {
		if u.secret != "" && strings.Contains(closed.log.String(), u.secret[len(u.secret)-20:]) {
			t.Error("the log has a secret")
		}
	}
	if link := links[closed]; strings.Contains(closed.log.String(), link[strings.Index(link, "/links/"):][:40]) {
		t.Error("the log has a link's signature")
	}
}

// jsonRoutes returns who should be let into the route of each call in the OpenAPI file.
func jsonRoutes(t *testing.T) map[string]string {
	routes := map[string]string{}
	for path, methods := range readOpenAPI().Paths {
		for method, operation := range methods {
			if !isCall(operation.OperationID) {
				continue
			}
			_, name, _ := strings.Cut(operation.OperationID, "_") // after the service's
			route, want := strings.ToUpper(method)+" "+path, wantMethods[name]
			if routes[route] = want.who; route != want.route {
				t.Errorf("%s is at %q, want %q", operation.OperationID, route, want.route)
			}
		}
	}
	return routes
}

// tryMethod sends an empty message, which is one of any type, and reads one.
func tryMethod(t *testing.T, u *user, method string) codes.Code {
	conn := must(grpc.NewClient(u.node.GRPCAddr().String(), grpc.WithTransportCredentials(insecure.NewCredentials())))
	defer conn.Close()
	ctx := t.Context()
	if u.secret != "" {
		ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+u.secret)
	}
	stream := must(conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, method))
	if err := errors.Join(stream.SendMsg(&emptypb.Empty{}), stream.CloseSend()); err != nil && !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	return status.Code(stream.RecvMsg(&emptypb.Empty{}))
}

func tryRoute(t *testing.T, u *user, method, target string) codes.Code {
	parts := strings.FieldsFunc(target, func(r rune) bool { return r == '{' || r == '}' })
	for i := 1; i < len(parts); i += 2 {
		parts[i] = "1"
	}
	response, err := http.DefaultClient.Do(u.request(method, strings.Join(parts, ""), ""))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	switch code := response.StatusCode; {
	case code == http.StatusUnauthorized:
		return codes.Unauthenticated
	case code == http.StatusForbidden:
		return codes.PermissionDenied
	case code < http.StatusBadRequest || slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound}, code):
		return codes.OK
	}
	return codes.Unknown
}

func TestCallWithNoRuleIsRefused(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	err := n.call(n.identify(t.Context(), n.admin().secret, "", ""), "/mvd.v1.RecorderService/New", nil, func(context.Context) error {
		t.Error("the handler ran")
		return nil
	})
	wantCode(t, err, codes.PermissionDenied, "may not")
}

func TestPanicEndsOnlyItsCall(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	err := n.call(t.Context(), routeHealth, nil, func(context.Context) error { panic("at /private/path") })
	wantCode(t, err, codes.Internal, "internal error")
	if strings.Contains(err.Error(), "/private/path") || !strings.Contains(n.log.String(), "/private/path") {
		t.Errorf("the cause belongs in the log alone: %v", err)
	}
}
