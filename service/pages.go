package service

// The routes of the web page. Those under /viewer/ serve only the page, which
// comes from the same build, and are no part of the API.
const (
	routeHome    = "GET /{$}"
	routeMatch   = "GET /matches/{match}"
	routeServers = "GET /servers"
	routeAssets  = "GET /assets/{file...}"

	routeSession  = "GET /viewer/session"
	routeSignIn   = "POST /viewer/session"
	routeSignOut  = "DELETE /viewer/session"
	routeLive     = "GET /viewer/matches/{match}/live"
	routeOverview = "GET /viewer/matches/{match}/recordings/{number}/overview"
	routeRuns     = "GET /viewer/matches/{match}/recordings/{number}/runs"
	routeRun      = "GET /viewer/matches/{match}/recordings/{number}/runs/{run}"
)

func (s *Service) pageRoutes() map[string]handler {
	page := plain(s.parts.Pages)
	return map[string]handler{
		routeHome: page, routeMatch: page, routeServers: page, routeAssets: page,

		routeSession:  s.serveSession,
		routeSignIn:   s.serveSignIn,
		routeSignOut:  s.serveSignOut,
		routeLive:     s.serveLive,
		routeOverview: s.about(s.answerOverview),
		routeRuns:     s.about(s.answerIndex),
		routeRun:      s.about(s.answerRun),
	}
}
