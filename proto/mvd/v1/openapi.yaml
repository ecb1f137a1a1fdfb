# What the OpenAPI file has besides the calls in routes.yaml. tools/openapi adds it, gives each operation the
# usual error, and describes the statistics from their Go types.
info:
  title: mvd
  version: v1
  description: Records Quake 3 matches, and serves their files, results and statistics.

securityDefinitions:
  token: {type: apiKey, in: header, name: Authorization, description: '"Bearer" and a token''s secret.'}
# Where reading is public, no token is needed for it.
security: [{token: []}, {}]

parameters:
  matchId: {name: matchId, in: path, required: true, type: string}
  number: {name: number, in: path, required: true, type: integer, description: "The recording's. 0 is the match's first."}
  format: {name: format, in: query, type: string, default: mvd, enum: [mvd, tvd, dm_68, dm_71, urtdemo, csv, original]}
  view: {name: player, in: query, type: string, description: "A slot or a name, for a format that shows one player."}
  game: {name: game, in: query, type: integer, minimum: 1, description: Only the game with this number in the recording.}
  from: {name: from, in: query, type: string, description: "Where a clip begins, as 90s or 1:30: elapsed time, or with a game its clock."}
  to: {name: to, in: query, type: string, description: Where the clip ends.}
  baseq3: {name: baseq3, in: query, type: boolean, description: "Make a dm_71 for ioquake3 with Quake 3's own game or OSP, and not for OpenArena."}
  public: {name: public, in: query, type: boolean, description: Without private text. Readers get nothing else.}

responses:
  file: {description: The file. Its ETag is its SHA-256., schema: {type: file}}
  range: {description: The range that was asked for., schema: {type: file}}
  unchanged: {description: The caller has it already.}
  healthy: {description: It is., schema: {type: string}}

# With x-query-of, an operation also takes the fields of that request as parameters.
paths:
  /v1/matches/{matchId}/recordings/{number}:
    get:
      operationId: Files_DownloadRecording
      summary: Sends a recording, or a conversion of it.
      produces: [application/octet-stream]
      parameters:
        - $ref: "#/parameters/matchId"
        - $ref: "#/parameters/number"
        - $ref: "#/parameters/format"
        - $ref: "#/parameters/view"
        - $ref: "#/parameters/game"
        - $ref: "#/parameters/from"
        - $ref: "#/parameters/to"
        - $ref: "#/parameters/baseq3"
        - $ref: "#/parameters/public"
      responses: &download
        "200": {$ref: "#/responses/file"}
        "206": {$ref: "#/responses/range"}
        "304": {$ref: "#/responses/unchanged"}
  /v1/links/{link}/{name}:
    get:
      operationId: Files_DownloadByLink
      summary: Is where a recording's downloadUrl and publicUrl lead.
      security: []
      produces: [application/octet-stream]
      parameters:
        - {name: link, in: path, required: true, type: string}
        - {name: name, in: path, required: true, type: string, description: Only what to save the file as.}
        - $ref: "#/parameters/format"
        - $ref: "#/parameters/view"
        - $ref: "#/parameters/game"
        - $ref: "#/parameters/from"
        - $ref: "#/parameters/to"
        - $ref: "#/parameters/baseq3"
        - $ref: "#/parameters/public"
      responses: *download
  /v1/matches/{matchId}/recordings/{number}/stats:
    get:
      operationId: Files_GetStatistics
      summary: Returns a stored recording's games, players, kills, pickups and chat.
      parameters:
        - $ref: "#/parameters/matchId"
        - $ref: "#/parameters/number"
        - $ref: "#/parameters/game"
        - $ref: "#/parameters/from"
        - $ref: "#/parameters/to"
        - $ref: "#/parameters/public"
      responses:
        "200": {description: The statistics., schema: {$ref: "#/definitions/statsStats"}}
        "304": {$ref: "#/responses/unchanged"}
  /v1/matches.zip:
    get:
      operationId: Files_DownloadZip
      summary: Sends many matches as one archive, with a table of their results.
      produces: [application/zip]
      x-query-of: mvd.v1.DownloadZipRequest
      responses:
        "200": {description: The archive., schema: {type: file}}
  /v1/totals.csv:
    get:
      operationId: Files_DownloadTotals
      summary: Sends one table of the totals for a spreadsheet.
      produces: [text/csv]
      x-query-of: mvd.v1.GetTotalsRequest
      parameters:
        - {name: table, in: query, type: string, default: players, enum: [players, teams]}
      responses:
        "200": {description: The table., schema: {type: file}}
  /matches/{matchId}/overlay:
    get:
      operationId: Files_GetOverlay
      summary: Is a transparent scoreboard for a streaming program.
      produces: [text/html]
      parameters:
        - $ref: "#/parameters/matchId"
        - {name: link, in: query, type: string, description: The secret of a link that CreateLink made.}
        - {name: delay, in: query, type: string, description: "A longer delay than the link's own, as 95s or 1:35."}
      responses:
        "200": {description: The page., schema: {type: string}}

  /v1/openapi.json:
    get:
      operationId: Node_GetOpenAPI
      summary: Returns this description.
      security: []
      responses:
        "200": {description: The description., schema: {type: object}}
  /healthz:
    get:
      operationId: Node_CheckHealth
      summary: Says whether the process is running.
      security: []
      produces: [text/plain]
      responses: {"200": {$ref: "#/responses/healthy"}}
  /readyz:
    get:
      operationId: Node_CheckReady
      summary: Says whether the node can record.
      security: []
      produces: [text/plain]
      responses: {"200": {$ref: "#/responses/healthy"}}
  /loadz:
    get:
      operationId: Node_CheckLoad
      summary: Says whether the node is ready, and keeps up with its game servers.
      security: []
      produces: [text/plain]
      responses: {"200": {$ref: "#/responses/healthy"}}
  /metrics:
    get:
      operationId: Node_GetMetrics
      summary: Returns the node's metrics for Prometheus.
      produces: [text/plain]
      responses:
        "200": {description: The metrics., schema: {type: string}}
