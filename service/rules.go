package service

import (
	health "google.golang.org/grpc/health/grpc_health_v1"
	reflection "google.golang.org/grpc/reflection/grpc_reflection_v1"
	oldreflection "google.golang.org/grpc/reflection/grpc_reflection_v1alpha"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/route"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// audience is a set of the kinds of caller.
type audience uint16

const (
	servers audience = 1 << iota
	bots
	readers
	admins
	visitors  // have no token, where public reading is on
	strangers // have no token, or a bad one
	linkUsers // have come with a link to a download
	referees
	guests   // have come with a link to one match's page: see [Service.checkGuest]
	overlays // have come with a link to one match's overlay

	staff    = bots | admins
	insiders = staff | referees   // see everything at once
	members  = insiders | readers // have a token that reads
	viewers  = members | visitors | guests
	anyone   = viewers | servers | strangers | linkUsers | overlays
)

var audiences = map[catalog.Role]audience{
	catalog.RoleServer: servers, catalog.RoleBot: bots, catalog.RoleReader: readers, catalog.RoleAdmin: admins, catalog.RoleReferee: referees,
}

// audienceNames are used in log lines and metrics.
var audienceNames = map[audience]string{
	servers: "server", bots: "bot", readers: "reader", admins: "admin", visitors: "anonymous", strangers: "anonymous", linkUsers: "link",
	referees: "referee", guests: "link", overlays: "link",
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

// cost says when a call gives way to recording. [thresholdOf] has the order.
type cost uint8

const (
	light   cost = iota // never: it is cheap, or recording and its monitoring need it
	reading             // if it is a reader's
	heavy               // whoever makes it: live viewing, replays and conversions
)

type rule struct {
	who  audience
	kind kind
	cost cost
}

// rules has every gRPC method, whose JSON route shares its rule, and every
// other route by its pattern. A call that is not here is refused.
var rules = map[string]rule{
	mvdv1.RecorderService_StreamFrames_FullMethodName:      {servers | admins, frames, light},
	mvdv1.RecorderService_StartMatch_FullMethodName:        {staff, change, light},
	mvdv1.RecorderService_StopMatch_FullMethodName:         {staff, change, light},
	mvdv1.RecorderService_UpdateMatch_FullMethodName:       {staff, change, light},
	mvdv1.RecorderService_GetMatch_FullMethodName:          {viewers | servers, query, reading},
	mvdv1.RecorderService_ListMatches_FullMethodName:       {viewers, query, reading},
	mvdv1.RecorderService_WatchMatches_FullMethodName:      {viewers, feed, reading},
	mvdv1.RecorderService_FollowMatch_FullMethodName:       {viewers, feed, heavy},
	mvdv1.RelayService_CreateTicket_FullMethodName:         {viewers, query, reading},
	mvdv1.RecorderService_DownloadRecording_FullMethodName: {viewers, transfer, reading},
	mvdv1.RecorderService_ListServers_FullMethodName:       {insiders, query, light},
	mvdv1.RecorderService_DeleteMatch_FullMethodName:       {admins, change, light},
	mvdv1.RecorderService_ImportMatch_FullMethodName:       {admins, transfer, light},
	mvdv1.RecorderService_ApplyRetention_FullMethodName:    {admins, change, light},
	mvdv1.RecorderService_CreateToken_FullMethodName:       {admins, change, light},
	mvdv1.RecorderService_ListTokens_FullMethodName:        {admins, query, light},
	mvdv1.RecorderService_RevokeToken_FullMethodName:       {admins, change, light},

	mvdv1.LinkService_CreateLink_FullMethodName: {members, change, reading},
	mvdv1.LinkService_ListLinks_FullMethodName:  {members, query, reading},
	mvdv1.LinkService_RevokeLink_FullMethodName: {members, change, light},

	// These are about many matches, so they are not for guests.
	mvdv1.LeagueService_GetTotals_FullMethodName:   {members | visitors, transfer, heavy},
	mvdv1.LeagueService_DownloadZip_FullMethodName: {members | visitors, transfer, reading},
	mvdv1.LeagueService_ListNames_FullMethodName:   {insiders, query, light},
	mvdv1.LeagueService_MergeNames_FullMethodName:  {admins, change, light},
	mvdv1.LeagueService_SplitName_FullMethodName:   {admins, change, light},

	routeTotalsCSV: {members | visitors, transfer, heavy},
	routeZip:       {members | visitors, transfer, reading},

	health.Health_Check_FullMethodName:                                 {anyone, probe, light},
	health.Health_List_FullMethodName:                                  {anyone, probe, light},
	health.Health_Watch_FullMethodName:                                 {anyone, feed, light},
	reflection.ServerReflection_ServerReflectionInfo_FullMethodName:    {anyone, feed, light},
	oldreflection.ServerReflection_ServerReflectionInfo_FullMethodName: {anyone, feed, light},

	routeDownload: {viewers, transfer, reading},
	routeStats:    {viewers, transfer, heavy},
	routeLink:     {linkUsers, transfer, reading},
	routeOpenAPI:  {anyone, query, light},
	routeHealth:   {anyone, probe, light},
	routeReady:    {anyone, probe, light},
	routeLoad:     {anyone, probe, light},
	routeMetrics:  {members, query, light},
	routePprof:    {admins, feed, light},

	route.Overlay:   {anyone, query, light},
	routeScoreboard: {viewers | overlays, feed, heavy},

	route.Home:     {anyone, query, light},
	route.Match:    {anyone, query, light},
	route.Totals:   {anyone, query, light},
	route.Servers:  {anyone, query, light},
	route.Assets:   {anyone, query, light},
	routeWhoAmI:    {anyone, query, light},
	routeSignIn:    {anyone, change, light},
	routeSignOut:   {anyone, query, light},
	routeWatched:   {viewers, query, reading},
	route.Live:     {viewers, transfer, heavy},
	route.LiveRun:  {viewers, transfer, heavy},
	route.Overview: {viewers, transfer, heavy},
	route.Runs:     {viewers, transfer, heavy},
	route.Run:      {viewers, transfer, heavy},
}
