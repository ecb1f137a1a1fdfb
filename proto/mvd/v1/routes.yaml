# The JSON routes of mvd.v1. Files are served by hand-written routes, since
# they need ranges and redirects: openapi.yaml describes those.
type: google.api.Service
config_version: 3

http:
  rules:
    - selector: mvd.v1.RecorderService.StartMatch
      post: /v1/matches
      body: "*"
      response_body: match
    - selector: mvd.v1.RecorderService.StopMatch
      post: /v1/matches/{match_id}:stop
      body: "*"
      response_body: match
    - selector: mvd.v1.RecorderService.GetMatch
      get: /v1/matches/{match_id}
      response_body: match
    - selector: mvd.v1.RecorderService.ListMatches
      get: /v1/matches
    - selector: mvd.v1.RecorderService.UpdateMatch
      patch: /v1/matches/{match_id}
      body: "*"
      response_body: match
    - selector: mvd.v1.RecorderService.DeleteMatch
      delete: /v1/matches/{match_id}
    - selector: mvd.v1.RecorderService.WatchMatches
      get: /v1/matches:watch
    - selector: mvd.v1.RecorderService.FollowMatch
      get: /v1/matches/{match_id}:follow
    - selector: mvd.v1.RelayService.CreateTicket
      post: /v1/matches/{match_id}/tickets
      body: "*"
    - selector: mvd.v1.RecorderService.ApplyRetention
      post: /v1/matches:applyRetention
      body: "*"
    - selector: mvd.v1.RecorderService.ListServers
      get: /v1/servers
    - selector: mvd.v1.RecorderService.CreateToken
      post: /v1/tokens
      body: "*"
    - selector: mvd.v1.RecorderService.ListTokens
      get: /v1/tokens
    - selector: mvd.v1.RecorderService.RevokeToken
      post: /v1/tokens/{token_id}:revoke
      body: "*"
      response_body: token
    - selector: mvd.v1.LinkService.CreateLink
      post: /v1/matches/{match_id}/links
      body: "*"
      response_body: link
    - selector: mvd.v1.LinkService.ListLinks
      get: /v1/matches/{match_id}/links
    - selector: mvd.v1.LinkService.RevokeLink
      post: /v1/links/{link_id}:revoke
      body: "*"
      response_body: link
    - selector: mvd.v1.LeagueService.GetTotals
      get: /v1/totals
    - selector: mvd.v1.LeagueService.ListNames
      get: /v1/names
    - selector: mvd.v1.LeagueService.MergeNames
      post: /v1/names:merge
      body: "*"
      response_body: person
    - selector: mvd.v1.LeagueService.SplitName
      post: /v1/names:split
      body: "*"
