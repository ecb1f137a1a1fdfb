package service

import (
	health "google.golang.org/grpc/health/grpc_health_v1"
	reflection "google.golang.org/grpc/reflection/grpc_reflection_v1"
	oldreflection "google.golang.org/grpc/reflection/grpc_reflection_v1alpha"

	"github.com/q3mvd/mvd/catalog"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// audience is a set of the kinds of caller.
type audience uint8

const (
	servers audience = 1 << iota
	bots
	readers
	admins
	visitors  // have no token, where public reading is on
	strangers // have no token, or a bad one

	staff   = bots | admins
	viewers = staff | readers | visitors
	anyone  = viewers | servers | strangers
)

var audiences = map[catalog.Role]audience{
	catalog.RoleServer: servers, catalog.RoleBot: bots, catalog.RoleReader: readers, catalog.RoleAdmin: admins,
}

// kind says how a call is limited, logged and drained.
type kind uint8

const (
	query    kind = iota
	change        // always logged
	probe         // never refused for its rate, nor while draining
	transfer      // counts as a stream, and has a few seconds to finish when draining
	feed          // counts as a stream, and ends at once when draining
	frames        // counts apart from all others, and is drained by the recorder
)

type rule struct {
	who  audience
	kind kind
}

// rules has every gRPC method, whose JSON route shares its rule, and every
// other route by its pattern. A call that is not here is refused.
var rules = map[string]rule{
	mvdv1.RecorderService_StreamFrames_FullMethodName:      {servers | admins, frames},
	mvdv1.RecorderService_StartMatch_FullMethodName:        {staff, change},
	mvdv1.RecorderService_StopMatch_FullMethodName:         {staff, change},
	mvdv1.RecorderService_UpdateMatch_FullMethodName:       {staff, change},
	mvdv1.RecorderService_GetMatch_FullMethodName:          {viewers | servers, query},
	mvdv1.RecorderService_ListMatches_FullMethodName:       {viewers, query},
	mvdv1.RecorderService_WatchMatches_FullMethodName:      {viewers, feed},
	mvdv1.RecorderService_FollowMatch_FullMethodName:       {viewers, feed},
	mvdv1.RecorderService_DownloadRecording_FullMethodName: {viewers, transfer},
	mvdv1.RecorderService_ListServers_FullMethodName:       {staff, query},
	mvdv1.RecorderService_DeleteMatch_FullMethodName:       {admins, change},
	mvdv1.RecorderService_ImportMatch_FullMethodName:       {admins, transfer},
	mvdv1.RecorderService_ApplyRetention_FullMethodName:    {admins, change},
	mvdv1.RecorderService_CreateToken_FullMethodName:       {admins, change},
	mvdv1.RecorderService_ListTokens_FullMethodName:        {admins, query},
	mvdv1.RecorderService_RevokeToken_FullMethodName:       {admins, change},

	health.Health_Check_FullMethodName:                                 {anyone, probe},
	health.Health_List_FullMethodName:                                  {anyone, probe},
	health.Health_Watch_FullMethodName:                                 {anyone, feed},
	reflection.ServerReflection_ServerReflectionInfo_FullMethodName:    {anyone, feed},
	oldreflection.ServerReflection_ServerReflectionInfo_FullMethodName: {anyone, feed},

	routeDownload: {viewers, transfer},
	routeStats:    {viewers, transfer},
	routeLink:     {anyone, transfer},
	routeOpenAPI:  {anyone, query},
	routeHealth:   {anyone, probe},
	routeReady:    {anyone, probe},
	routeMetrics:  {staff | readers, query},
	routePprof:    {admins, feed},

	routeHome:     {anyone, query},
	routeMatch:    {anyone, query},
	routeServers:  {anyone, query},
	routeAssets:   {anyone, query},
	routeSession:  {anyone, query},
	routeSignIn:   {anyone, change},
	routeSignOut:  {anyone, query},
	routeLive:     {viewers, feed},
	routeOverview: {viewers, transfer},
	routeRuns:     {viewers, transfer},
	routeRun:      {viewers, transfer},
}
